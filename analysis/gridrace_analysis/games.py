"""Boards, and games to step through. The gridrace program knows the rules, and draws them."""

import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from .log import Fields
from .program import GridraceError, call


@dataclass(frozen=True, repr=False)
class Board:
    """A position. It prints as a diagram, and a notebook shows it as a picture."""

    #: Those that led to it.
    moves: list[str]
    #: `black` or `white`.
    to_move: str
    #: As SGF writes it, such as `B+3.5`, once the game is over.
    result: str | None
    text: str
    svg: str

    def __repr__(self) -> str:
        return self.text

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True)
class Game:
    """A game of a run. `game[n]` is the board after n moves, and `game[-1]` the last."""

    black: str
    white: str
    #: `black`, `white` or `draw`.
    winner: str
    moves: list[str] = field(repr=False)
    sgf: str = field(repr=False)
    boards: list[Board] = field(repr=False)

    def __getitem__(self, moves: int) -> Board:
        return self.boards[moves]

    def __iter__(self) -> Iterator[Board]:
        return iter(self.boards)

    def __len__(self) -> int:
        return len(self.boards)

    def _repr_svg_(self) -> str:
        return self.boards[-1].svg


def read_game(directory: Path, rules: Fields, number: int, series: str | None) -> Game:
    """`rules` is the job's `[game]` table."""
    if rules.get("name", "external") == "external":
        raise GridraceError(f"{directory} has no games on a board that gridrace knows")
    with tempfile.TemporaryDirectory() as folder:

        def export(game: int) -> pd.DataFrame:
            call("export", f"--out={folder}", f"--games={game}", "--", str(directory))
            return pd.read_csv(Path(folder, "games.csv"), dtype=str, keep_default_na=False)

        if series is not None:
            games = export(0)
            found = games["game"][(games["series"] == series) & (games["game_in_series"] == str(number))]
            if found.empty:
                raise GridraceError(f"{directory} has no game {number} of series {series} that counts")
            number = int(found.iloc[-1])
        row, name = export(number).iloc[number], f"game-{number:06}.sgf"
        moves = _boards(rules, folder, [f"loadsgf {name}"])[0].moves
        # Handicap stones are not moves.
        plies = range(len(moves) - len(_boards(rules, folder, [f"loadsgf {name} 1"])[0].moves) + 1)
        boards = _boards(rules, folder, [f"loadsgf {name} {ply + 1}" for ply in plies])
        sgf = Path(folder, name).read_text(encoding="utf-8")
    # A run has its own way to count a game of Go.
    ending = dict(re.findall(r"([A-Z]+)\[((?:\\.|[^]\\])*)]", sgf, re.DOTALL)).get("RE")
    boards[-1] = replace(boards[-1], result=ending)
    return Game(row["black"], row["white"], row["winner"], moves[len(boards[0].moves) :], sgf, boards)


def rule_flags(rules: Fields) -> list[str]:
    """Those of `gridrace gtp` for a `[game]` table."""
    flags = [f"--{key}={rules[key]}" for key in ("size", "ko") if rules.get(key) is not None]
    return [f"--game={rules['name']}", *flags, *(f"--{key}" for key in ("hollow", "swap") if rules.get(key))]


def _boards(rules: Fields, folder: str, commands: list[str]) -> list[Board]:
    """The board after each command."""
    script = "".join(f"{command}\ngridrace-board\n" for command in commands)
    answers = call("gtp", "--threads=1", *rule_flags(rules), stdin=script, cwd=folder).split("\n\n")
    for refusal in (answer for answer in answers if answer.startswith("?")):
        raise GridraceError(refusal[2:])
    return [Board(**json.loads(answer[2:])) for answer in answers[1::2]]

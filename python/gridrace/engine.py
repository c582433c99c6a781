"""An agent at a board."""

import json
import os
from pathlib import Path
from typing import Self, SupportsFloat, SupportsIndex

import pandas as pd

from gridrace_analysis import Board, GridraceError, Run
from gridrace_analysis.games import rule_flags

from .gtp import Session
from .values import Time, flags, plain, time_text


class Engine:
    """A game of `nogo`, `go`, `hex` or `connect4`, and an agent that can play either side.

    `agent` is an agent file, a run that made one, or a built-in name such as `go9-champion`. By default it
    is the game's baseline. `playouts` or `time` replaces its budget for a move. With playouts and one
    thread, `seed` fixes its moves. `size` is a number, or rows and columns. The other rules are those of a
    job's `[game]` table. Whatever the program refuses raises `GridraceError`, and changes nothing.
    """

    def __init__(
        self,
        game: str,
        size: SupportsIndex | tuple[int, int] | str | None = None,
        *,
        agent: Run | str | os.PathLike[str] | None = None,
        playouts: SupportsIndex | None = None,
        time: Time | None = None,
        threads: SupportsIndex = 1,
        seed: SupportsIndex | None = None,
        komi: SupportsFloat | None = None,
        ko: str | None = None,
        hollow: bool = False,
        swap: bool = False,
    ) -> None:
        size = "x".join(map(str, size)) if isinstance(size, tuple) else size
        self._arguments = rule_flags({"name": game, "size": size, "ko": ko, "hollow": hollow, "swap": swap})
        self._arguments += flags(agent=_agent_file(agent), playouts=playouts, threads=threads, seed=seed)
        self._arguments += flags(time=None if time is None else time_text(time))
        self._setup = "name" if komi is None else f"komi {float(komi)}"
        #: The command that played each move.
        self._plays: list[str] = []
        self._has_resigned = self._is_closed = False
        self._session = self._start()

    @property
    def to_move(self) -> str:
        """`black` or `white`."""
        return ("black", "white")[len(self._plays) % 2]

    @property
    def result(self) -> str | None:
        """As SGF writes it, such as `B+`, `W+3.5`, `B+R` or `0`; or None until the game is over."""
        if self._has_resigned:
            return "W+R" if self.to_move == "black" else "B+R"
        result = self._ask("gogui-rules_final_result")
        return None if result == "unknown" else result

    @property
    def board(self) -> Board:
        """The position now, with the moves that led to it."""
        return Board(**json.loads(self._ask("gridrace-board")))

    def legal_moves(self) -> list[str]:
        """Those of the side to move. There are none once the game is over."""
        return [] if self._has_resigned else self._ask("gridrace-legal").split()

    def play(self, move: str | SupportsIndex) -> None:
        """Plays a move such as `E5` or `pass` for the side to move. In Connect Four, a column will do."""
        word = str(move).strip()
        if not word.replace("-", "").isalnum():
            raise GridraceError(f"{move!r} is not a move")
        self._advance(word)

    def genmove(self) -> str:
        """Has the agent play for the side to move, and returns its move, which may be `resign`."""
        return self._advance("")

    def undo(self) -> None:
        """Takes back the last move, or a resignation."""
        if not self._has_resigned:
            self._ask("undo")
            self._plays.pop()
        self._has_resigned = False

    def clear(self) -> None:
        """Begins a new game."""
        self._ask("clear_board")
        self._plays, self._has_resigned = [], False

    def analyze(self) -> pd.DataFrame:
        """Searches the position, and plays nothing. Another call searches on from the same tree.

        Each move that was visited has a row, the best first. Its `score` is the mover's, from 0 to 1.
        Its `prior` is the model's, or NaN if the agent has none, and its `line` is the likeliest play.
        """
        columns = {"move": str, "visits": int, "score": float, "prior": float, "line": str}
        return pd.DataFrame(json.loads(self._ask("gridrace-analyze")), columns=list(columns)).astype(columns)

    def close(self) -> None:
        """Ends the engine's process."""
        self._is_closed = True
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __str__(self) -> str:
        return self.board.text

    def _repr_svg_(self) -> str | None:
        return None if self._is_closed else self.board.svg

    def _advance(self, move: str) -> str:
        """Plays the move, or with none the agent's."""
        if self._has_resigned or (move.lower() == "resign" and self.result):
            raise GridraceError("the game is over")
        if move.lower() != "resign":
            move = self._ask(f"gridrace-play {move}")
        self._has_resigned = move.lower() == "resign"
        if not self._has_resigned:
            self._plays.append(f"gridrace-play {move}")
        return move

    def _start(self) -> Session:
        session = Session(self._arguments)
        for command in [self._setup, *self._plays]:
            session.ask(command)
        return session

    def _ask(self, command: str) -> str:
        if self._is_closed:
            raise GridraceError("the engine is closed")
        # An interrupted search takes its process with it, and the game goes on in another.
        if not self._session.close.alive:
            self._session = self._start()
        return self._session.ask(command)


def _agent_file(agent: Run | str | os.PathLike[str] | None) -> str | None:
    """It is absolute unless it is a built-in name, since the working directory may change."""
    if agent is None:
        return None
    path = Path(plain(agent))
    path = path / "agent.toml" if (path / "agent.toml").exists() else path
    return str(path.absolute() if path.is_file() else path)

"""Runs as pandas frames."""

import json
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from . import bounds
from .games import Game, read_game
from .log import Fields, LogError, read_log
from .program import call

Directory = str | PathLike[str]
#: The fields of a result that a table leaves out.
HIDDEN = ("event", "first", "t")
#: A result that is further ahead of the others is damage.
MOST_GAMES_AHEAD = 1 << 28


@dataclass(frozen=True)
class Run:
    """A run, finished or live. Each table is read when it is asked for, and is empty if the run has none."""

    directory: Path
    job: Fields = field(repr=False)
    #: As last written, which for a live or killed run may be seconds behind its log.
    summary: Fields = field(repr=False)
    #: Its values for the keys of its sweep.
    values: Fields = field(default_factory=dict)

    def events(self, name: str) -> pd.DataFrame:
        """A row for each line of this event, with the `run_seconds` and `run_core_hours` spent by then."""
        return pd.json_normalize([fields for fields in self._stamped() if fields["event"] == name])

    def games(self) -> pd.DataFrame:
        """A row for each game played, even ahead and in vain. `score` is that of the first player."""
        series: dict[str, bytearray] = {}
        # New players start their games again, and those then take the place of the old ones.
        earlier: dict[str, bytearray] = {}
        for line in read_log(self.directory):
            fields = line.fields
            if fields["event"] == "result" and isinstance(fields.get("results"), str):
                known, first = series.setdefault(fields["series"], bytearray()), fields["first"]
                if not 0 <= first <= len(known) + MOST_GAMES_AHEAD:
                    raise line.error(f"{first} is not the number of a game")
                _fill(known, first, fields["results"].encode())
            elif fields.get("has_new_players"):
                earlier, series = _over(earlier, series), {}
        series = _over(earlier, series)
        results = np.frombuffer(b"".join(series.values()), np.uint8)
        counts = np.array([len(known) for known in series.values()], np.int64)
        table = pd.DataFrame(
            {
                "series": np.repeat(np.array(list(series), object), counts),
                "game": np.arange(len(results)) - np.repeat(counts.cumsum() - counts, counts),
                "score": (results == ord("W")) + 0.5 * (results == ord("D")),
            }
        )
        return table.take(np.flatnonzero(results)).reset_index(drop=True)

    def game(self, number: int, series: str | None = None) -> Game:
        """The game that `gridrace export` gives this number, or with a `series`, that of a row of `games()`.

        If its moves were not stored, it is played again. This needs the gridrace program.
        """
        return read_game(self.directory, self.job.get("game", {}), int(number), series)

    def races(self) -> pd.DataFrame:
        """A row for each look at a candidate, with its `score` so far, its bounds and its `verdict`."""
        looks = []
        for fields in self._stamped():
            look = fields if fields["event"] in ("look", "variant_look") else fields.get("look")
            if isinstance(look, dict):
                row = {key: value for key, value in look.items() if key not in (*HIDDEN, "counts")}
                decided = look.get("trials", 0) - look.get("ties", 0)
                share = look["wins"] / decided if decided else None
                row["score"] = bounds.mean(look["counts"]) if "counts" in look else share
                looks.append(row | {key: fields[key] for key in ("run_seconds", "run_core_hours")})
        return _led_by(["generation", "candidate", "look", "score", "low", "high", "verdict"], looks)

    def patterns(self) -> pd.DataFrame:
        """A row for each pattern that was accepted or ablated, with its `diagram` and `weight`."""
        return _led_by(["diagram", "weight", "playout"], self._latest().get("patterns") or [])

    def ratings(self) -> pd.DataFrame:
        """A row for each player of a match, with its `elo` and the interval from `low` to `high`."""
        return _led_by(["name", "elo", "low", "high"], self._latest().get("ratings") or [])

    def parameters(self) -> pd.DataFrame:
        """A row for each tuned parameter, with its best `value` so far, its `start` and its `importance`."""
        summary = self._latest()
        start, importance = summary.get("start") or {}, summary.get("importance") or {}
        rows = [
            {"name": name, "value": value, "start": start.get(name), "importance": importance.get(name)}
            for name, value in (summary.get("parameters") or {}).items()
        ]
        return _led_by(["name", "value", "start", "importance"], rows)

    def figures(self) -> dict[str, pd.DataFrame]:
        """By name, the data of each figure and table of its report. This needs the gridrace program."""
        return {own["name"]: pd.DataFrame(own["rows"], columns=own["columns"]) for own in self._figures()}

    def curves(self) -> pd.DataFrame:
        """A row for each point of each curve of its report, such as a learning curve.

        This needs the gridrace program.
        """
        columns = ["figure", "x_label", "y_label", "series", "x", "y", "low", "high"]
        curves = [own for own in self._figures() if own["plot"] == "lines"]
        rows = [[own["name"], *own["columns"][1:3], *row] for own in curves for row in own["rows"]]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[4:], float))

    def evaluations(self) -> pd.DataFrame:
        """A row for each evaluation of a program, with its parameters. A failure has no `score`."""
        rows: dict[tuple[str, int], Fields] = {}
        for fields in self._stamped():
            if fields["event"] == "result" and "seed" in fields and not fields.get("mutator"):
                row = {"trial": fields["first"]} | {key: fields[key] for key in fields if key not in HIDDEN}
                rows.setdefault((fields["series"], fields["first"]), row)
        return _led_by(["series", "trial", "instance", "seed", "score", "failure"], list(rows.values()))

    def _latest(self) -> Fields:
        return _load(self.directory, {}).summary

    def _figures(self) -> list[Fields]:
        return list(json.loads(call("report", "--json", "--", str(self.directory)))["runs"][0]["figures"])

    def _stamped(self) -> Iterator[Fields]:
        before = latest = core_seconds = 0.0
        for line in read_log(self.directory):
            if line.fields["event"] == "start":
                before += latest
            latest = line.fields["t"]
            core_seconds += line.fields.get("core_seconds", 0.0)
            yield line.fields | {"run_seconds": before + latest, "run_core_hours": core_seconds / 3600}


def load(directory: Directory) -> Run:
    """One run, finished or not."""
    return _load(Path(directory), {})


def load_all(*directories: Directory) -> list[Run]:
    """The runs in these directories. A sweep gives those of its runs that have begun."""
    runs = []
    for directory in map(Path, directories):
        if not (directory / "sweep.json").exists():
            runs.append(load(directory))
            continue
        for point in _read(directory / "sweep.json")["runs"]:
            if (directory / point["name"] / "job.toml").exists():
                runs.append(_load(directory / point["name"], point.get("values", {})))
    return runs


def summaries(runs: Iterable[Run]) -> pd.DataFrame:
    """A row for each run: its directory, its sweep's values, and its summary with dotted names."""
    return pd.json_normalize([{"directory": str(run.directory)} | run.values | run.summary for run in runs])


def _led_by(first: list[str], rows: list[Fields]) -> pd.DataFrame:
    table = pd.json_normalize(rows)
    return table.reindex(columns=first + [name for name in table.columns if name not in first])


def _fill(known: bytearray, first: int, results: bytes | bytearray) -> None:
    """A game that has a result keeps it. One that has none is 0."""
    end = first + len(results)
    known.extend(bytes(max(end - len(known), 0)))
    if known.count(0, first, end) < len(results):
        results = bytes(old or new for old, new in zip(known[first:end], results, strict=True))
    known[first:end] = results


def _over(earlier: dict[str, bytearray], later: dict[str, bytearray]) -> dict[str, bytearray]:
    for name in earlier.keys() & later.keys():
        _fill(later[name], 0, earlier[name])
    return earlier | later


def _load(directory: Path, values: Fields) -> Run:
    if not (directory / "job.toml").exists():
        raise LogError(f"{directory} is not a run directory: it has no job.toml")
    summary = directory / "summary.json"
    return Run(directory, _read(directory / "job.toml"), _read(summary) if summary.exists() else {}, values)


def _read(path: Path) -> Fields:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text) if path.suffix == ".toml" else dict(json.loads(text))
    except ValueError as cause:
        raise LogError(f"{path}: this file is damaged ({cause})") from None

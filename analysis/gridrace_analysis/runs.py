"""Runs as pandas frames."""

import json
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import pandas as pd

from .log import Fields, LogError, read_log

Directory = str | PathLike[str]
#: The fields of a result that a table of evaluations leaves out.
HIDDEN = ("event", "first", "t")


@dataclass(frozen=True)
class Run:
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
        series: dict[str, dict[int, str]] = {}
        for line in read_log(self.directory):
            if line.fields["event"] == "result" and isinstance(line.fields.get("results"), str):
                known = series.setdefault(line.fields["series"], {})
                for game, result in enumerate(line.fields["results"], start=line.fields["first"]):
                    known.setdefault(game, result)
        scores = {"L": 0.0, "D": 0.5, "W": 1.0}
        rows = ((name, game, scores[known[game]]) for name, known in series.items() for game in sorted(known))
        return pd.DataFrame(rows, columns=["series", "game", "score"])

    def evaluations(self) -> pd.DataFrame:
        """A row for each evaluation of a program, with a column for each parameter. A failure has no `score`."""
        rows: dict[tuple[str, int], Fields] = {}
        for fields in self._stamped():
            if fields["event"] == "result" and "seed" in fields and not fields.get("mutator"):
                row = {"trial": fields["first"]} | {key: fields[key] for key in fields if key not in HIDDEN}
                rows.setdefault((fields["series"], fields["first"]), row)
        table = pd.json_normalize(list(rows.values()))
        first = ["series", "trial", "instance", "seed", "score", "failure"]
        return table.reindex(columns=first + [name for name in table.columns if name not in first])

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

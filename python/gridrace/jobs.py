"""`gridrace run`, from Python."""

import os
import signal
import subprocess
import tempfile
import tomllib
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, SupportsIndex

import tomli_w

from gridrace_analysis import GridraceError, Run, load, load_all
from gridrace_analysis.program import call, program

from .progress import Display
from .values import Time, flags, plain, time_text

#: The exit codes of a job that has come to its end or its walltime.
CLEAN = (0, 99)
STOPPED = 98


def example(name: str) -> dict[str, Any]:
    """One of the built-in jobs, such as `quickstart`, to change and to give to `run`."""
    return tomllib.loads(call("example", "--", name))


def run(
    job: Mapping[str, Any] | str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    threads: SupportsIndex | None = None,
    set: Mapping[str, Any] | None = None,
    walltime: Time | None = None,
    elastic: bool = False,
    listen: str | None = None,
    progress: bool = True,
) -> Run | list[Run]:
    """Runs a job, or resumes it, as `gridrace run` does. A sweep gives a list of its runs.

    `job` is a job file, or its content as a dict, whose paths then begin at the working directory.
    `out` is the run directory: by default `runs/` and the file's stem, or the dict's kind.
    `set` changes keys, as in `{"match.games": 4000}`. `progress=False` prints nothing.

    Ctrl-C stops the job cleanly and raises KeyboardInterrupt, and the same call then resumes it.
    A job that is refused, fails, or is ended by `gridrace stop` raises `GridraceError`.
    """
    text, path = (tomli_w.dumps(plain(job)), "-") if isinstance(job, Mapping) else ("", os.fspath(job))
    name = str(job.get("kind", "job")) if isinstance(job, Mapping) else Path(path).stem
    directory = Path("runs", name) if out is None else Path(out)
    arguments = flags(out=directory, threads=threads, listen=listen)
    arguments += flags(walltime=None if walltime is None else time_text(walltime)) + ["--elastic"] * elastic
    arguments += [f"--set={key}={_toml(value)}" for key, value in plain(set or {}).items()]
    _attend([program(), "run", *arguments, "--", path], text, Display() if progress else None)
    directory = directory.absolute()
    return load_all(directory) if (directory / "sweep.json").exists() else load(directory)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").strip()


def _attend(command: list[str], stdin: str, display: Display | None) -> None:
    """Shows what the job says until it has ended."""
    env = os.environ | {"GRIDRACE_CALLER": str(os.getpid())}
    env |= {"GRIDRACE_PROGRESS": "200ms"} if display and display.is_live else {}
    error: list[str] = []
    with tempfile.TemporaryFile() as job:
        job.write(stdin.encode())
        job.seek(0)
        process = subprocess.Popen(
            command, env=env, stdin=job, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        )
    with process:
        try:
            for line in process.stdout or []:
                if error or line.startswith("error: "):
                    error.append(line)
                elif display:
                    display.say(line)
                elif line.startswith("warning: "):
                    warnings.warn(line.removeprefix("warning: ").strip(), stacklevel=3)
        except BaseException:
            process.send_signal(signal.SIGINT)
            # A second Ctrl-C kills it, which loses only seconds.
            with suppress(KeyboardInterrupt):
                process.communicate()
            process.kill()
            process.wait()
            raise
        finally:
            if display:
                display.clear()
    if process.returncode == STOPPED:
        raise GridraceError("the run is stopped, until `gridrace stop --undo`", STOPPED)
    if process.returncode not in CLEAN:
        raise GridraceError.of("".join(error), process.returncode)

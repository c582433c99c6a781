"""Finds and calls the gridrace program."""

import os
import shutil
import subprocess
from importlib import metadata
from pathlib import Path


class GridraceError(Exception):
    """The program refused or failed. The message is its own."""

    def __init__(self, message: str, exit_code: int = 2) -> None:
        super().__init__(message)
        #: 2 for bad input, 1 for a failure, and 98 for a run that is stopped.
        self.exit_code = exit_code

    @classmethod
    def of(cls, stderr: str, exit_code: int) -> "GridraceError":
        """From all that the program said before it ended."""
        _, found, message = f"\n{stderr}".partition("\nerror: ")
        ending = f"signal {-exit_code}" if exit_code < 0 else f"exit code {exit_code}"
        return cls(message.strip() if found else f"gridrace ended with {ending}\n{stderr}".strip(), exit_code)


def program() -> str:
    """The path of the one that `$GRIDRACE` names, or else of the wheel's, or else of that on the PATH."""
    for name in filter(None, [os.environ.get("GRIDRACE")]):
        if not (path := shutil.which(name)):
            raise GridraceError(f"GRIDRACE is {name}, which is not a program")
        return os.path.abspath(path)
    for wheel in metadata.distributions(name="gridrace"):
        # `pip install --target` moves the program, and still lists its usual place.
        places = [file for file in wheel.files or [] if file.name == "gridrace"] + [Path("bin/gridrace")]
        for place in places:
            if path := shutil.which(str(wheel.locate_file(place))):
                return os.path.abspath(path)
    if path := shutil.which("gridrace"):
        return os.path.abspath(path)
    raise GridraceError("this needs the gridrace program; install it, or give its path in GRIDRACE")


def call(*arguments: str, stdin: str = "", cwd: str | None = None) -> str:
    """What the program prints."""
    done = subprocess.run(
        [program(), *arguments], input=stdin, cwd=cwd, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise GridraceError.of(done.stderr, done.returncode)
    return done.stdout

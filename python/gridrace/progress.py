"""Shows what a running job says."""

import re
import shutil
import sys
from typing import TextIO

#: A line of progress, perhaps with the count so far and its limit.
PROGRESS = re.compile(r"\[[^]]*\] (?:([\d,]+) of ([\d,]+) )?")
BAR = 20


class Display:
    """In a terminal or a notebook, each line of progress takes the place of the last."""

    def __init__(self) -> None:
        is_a_notebook = any(name in sys.modules for name in ("ipykernel", "marimo"))
        # A notebook shows stderr as if it were a fault.
        self._stream: TextIO = sys.stdout if is_a_notebook else sys.stderr
        self._width = 120 if is_a_notebook else shutil.get_terminal_size().columns - 1
        self._shown = 0
        self.is_live = is_a_notebook or self._stream.isatty()

    def say(self, line: str) -> None:
        progress = PROGRESS.match(line) if self.is_live else None
        if progress and progress[1]:
            done, most = (int(number.replace(",", "")) for number in progress.groups())
            line = f"{'█' * min(BAR * done // max(most, 1), BAR):░<{BAR}} {line}"
        self.clear()
        text = line.rstrip("\n")[: self._width] if progress else line
        self._shown = len(text) if progress else 0
        print(text, end="", file=self._stream, flush=True)

    def clear(self) -> None:
        if self._shown:
            print(f"\r{'':{self._shown}}\r", end="", file=self._stream)
            self._shown = 0

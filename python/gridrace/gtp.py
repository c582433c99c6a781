"""A session with `gridrace gtp`."""

import subprocess
import weakref
from contextlib import suppress

from gridrace_analysis import GridraceError
from gridrace_analysis.program import program


class Session:
    """The process ends with `close`, with this object, or with Python."""

    def __init__(self, arguments: list[str]) -> None:
        pipe = subprocess.PIPE
        # In a session of its own, it outlasts a Ctrl-C that was meant for something else.
        self._process = subprocess.Popen(
            [program(), "gtp", *arguments], stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self.close = weakref.finalize(self, _end, self._process)

    def ask(self, command: str) -> str:
        """The answer. An interrupt closes the session, since that answer would be taken for the next."""
        stdin, stdout, stderr = self._process.stdin, self._process.stdout, self._process.stderr
        assert stdin and stdout and stderr
        try:
            with suppress(BrokenPipeError):
                stdin.write(f"{command}\n".encode())
                stdin.flush()
            # Each answer that is asked for here has one line, and then an empty one.
            answer = stdout.readline().decode()
            if not stdout.readline():
                raise GridraceError.of(stderr.read().decode(), self._process.wait())
        except BaseException:
            self.close()
            raise
        if answer.startswith("?"):
            raise GridraceError(answer[1:].strip())
        return answer[1:].strip()


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()

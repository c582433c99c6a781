"""`gridrace-audit`."""

import argparse
import sys
from collections.abc import Sequence

from .audit import audit
from .log import LogError
from .runs import load_all


def main(arguments: Sequence[str] | None = None) -> int:
    """Exits 0 if every run adds up, 1 if one does not, and 2 if a directory holds no rbgp run."""
    parser = argparse.ArgumentParser(
        description="Recompute every race decision of rbgp runs from their logs."
    )
    parser.add_argument("directories", metavar="DIR", nargs="+", help="a run or a sweep")
    try:
        runs = load_all(*parser.parse_args(arguments).directories)
    except (LogError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    if not runs or any(run.job.get("kind") != "rbgp" for run in runs):
        print("error: there are no races to audit; name runs of kind rbgp that have begun", file=sys.stderr)
        return 2
    failures = 0
    for run in runs:
        try:
            found = audit(run.directory)
            print(f"{run.directory}: right in {found.looks} looks and {found.estimates} estimates")
        except (LogError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            failures += 1
    return 1 if failures else 0

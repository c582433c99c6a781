"""Load gridrace runs into pandas, and audit their races."""

from .audit import Audit, audit
from .games import Board, Game
from .log import LogError
from .program import GridraceError
from .runs import Run, load, load_all, summaries

__all__ = [
    "Audit",
    "Board",
    "Game",
    "GridraceError",
    "LogError",
    "Run",
    "audit",
    "load",
    "load_all",
    "summaries",
]

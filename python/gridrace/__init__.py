"""Run gridrace's jobs, play its agents, and read the results as pandas tables."""

from gridrace_analysis import Board, Game, GridraceError, LogError, Run, load, load_all, summaries

from .engine import Engine
from .jobs import example, run

__all__ = [
    "Board",
    "Engine",
    "Game",
    "GridraceError",
    "LogError",
    "Run",
    "example",
    "load",
    "load_all",
    "run",
    "summaries",
]

"""Load gridrace runs into pandas, and audit their races."""

from .audit import Audit, audit
from .log import LogError
from .runs import Run, load, load_all, summaries

__all__ = ["Audit", "LogError", "Run", "audit", "load", "load_all", "summaries"]

"""Python's values, as a job file or a flag has them."""

import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, SupportsFloat

import numpy as np

from gridrace_analysis import Run

#: A number is seconds, and a text is as in a job file, such as `"200ms"`.
Time = str | SupportsFloat | timedelta


def plain(value: Any, key: str = "") -> Any:
    """With only TOML's types. A key whose value is None is left out. `key` says where it is, for an error."""
    if isinstance(value, np.generic | np.ndarray):
        # A float32 of 0.1 means 0.1, and not the nearest float32's digits.
        is_short = np.issubdtype(value.dtype, np.floating) and value.dtype.itemsize < 8
        return plain((value.astype(str).astype(float) if is_short else value).tolist(), key)
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Run):
        return str(value.directory)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, timedelta):
        return time_text(value)
    if isinstance(value, Mapping):
        return {str(name): plain(own, f"{key}.{name}") for name, own in value.items() if own is not None}
    if isinstance(value, Iterable) and not isinstance(value, set | frozenset | bytes):
        return [plain(own, f"{key}.{place}") for place, own in enumerate(value)]
    raise TypeError(f"{key.lstrip('.')}: a job cannot hold a value of type {type(value).__name__}")


def time_text(time: Time) -> str:
    if isinstance(time, str):
        return time
    return f"{round(1e6 * (time.total_seconds() if isinstance(time, timedelta) else float(time)))}us"


def flags(**values: Any) -> list[str]:
    """A flag for each value that is not None."""
    return [f"--{name}={value}" for name, value in plain(values).items()]

"""Finds the line of the user's code that is being traced."""

import linecache
import sys
import traceback
import warnings
from types import FrameType
from typing import NamedTuple

LIBRARIES = frozenset(
    {
        "ferrule",
        "ferrule_lowering",
        "numpy",
        "random",
        "secrets",
        "optree",
        "contextlib",
        "functools",
        "concurrent",
        "threading",
        "einops",
        "scipy",
        "torch",
        "xarray",
    }
)


class Location(NamedTuple):
    path: str
    line: int
    #: The function that it is in or, in a model from PyTorch, the path of the module.
    scope: str = ""

    @property
    def code(self) -> str:
        return linecache.getline(self.path, self.line).strip()

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.code}".removesuffix(": ")


def is_users(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in LIBRARIES


def user_location(frame: FrameType | None = None) -> Location | None:
    """The innermost caller that is not Ferrule or a library that calls it back."""
    frame = frame or sys._getframe(1)
    while frame is not None:
        if is_users(frame):
            return Location(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)
        frame = frame.f_back
    return None


def location_of(error: BaseException) -> Location | None:
    """The same, for where `error` was raised."""
    frames = [each for each in traceback.walk_tb(error.__traceback__) if is_users(each[0])]
    return Location(frames[-1][0].f_code.co_filename, frames[-1][1]) if frames else None


def warn(message: str) -> None:
    """At the user's line."""
    path, line, _ = user_location() or ("", 0, "")
    warnings.warn_explicit(message, UserWarning, path, line)

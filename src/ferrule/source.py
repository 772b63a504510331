"""Finds the line of the user's code that is being traced."""

import linecache
import sys
import traceback
import warnings
from pathlib import Path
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
    #: The errors that `np.errstate` raised there, such as "divide invalid". Derivatives heed them.
    raises: str = ""
    #: The line itself, if the file may have changed or may not be here.
    text: str = ""

    @property
    def code(self) -> str:
        return self.text or linecache.getline(self.path, self.line).strip()

    @property
    def short_path(self) -> str:
        """From the current folder, or else the file's name alone."""
        path = Path(self.path)
        if path.is_absolute():
            path = (
                path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else Path(path.name)
            )
        return path.name if "site-packages" in path.parts else path.as_posix()

    def in_full(self) -> str:
        """Such as "model.py:31 in attend: scores = q @ k.T"."""
        place = f"{self.short_path}:{self.line}" + f" in {self.scope}" * bool(self.scope)
        return f"{place}: {self.code}".removesuffix(": ")

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.code}".removesuffix(": ")


def is_users(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in LIBRARIES


def _outer_name(qualified: str) -> str:
    """The function that a lambda or a comprehension is written in, if there is one."""
    parts = qualified.split(".")
    return next((part for part in reversed(parts) if part[0] != "<"), parts[-1])


def user_location(frame: FrameType | None = None) -> Location | None:
    """The innermost caller that is not Ferrule or a library that calls it back."""
    frame = frame or sys._getframe(1)
    while frame is not None:
        if is_users(frame):
            code = frame.f_code
            scope = _outer_name(code.co_qualname) if code.co_name[0] == "<" else code.co_name
            return Location(code.co_filename, frame.f_lineno, scope)
        frame = frame.f_back
    return None


def location_of(error: BaseException) -> Location | None:
    """The same, for where `error` was raised."""
    frames = [each for each in traceback.walk_tb(error.__traceback__) if is_users(each[0])]
    return Location(frames[-1][0].f_code.co_filename, frames[-1][1]) if frames else None


def warn(message: str) -> None:
    """At the user's line."""
    path, line, *_ = user_location() or Location("", 0)
    warnings.warn_explicit(message, UserWarning, path, line)

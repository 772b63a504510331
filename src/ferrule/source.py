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
    #: The enclosing function or, in a model from PyTorch, the path of the module.
    scope: str = ""
    #: The errors that `np.errstate` raises here, such as "divide invalid", also in derivatives.
    raises: str = ""
    #: The text of the line, stored in case the file changes or is absent.
    text: str = ""

    @property
    def code(self) -> str:
        return self.text or linecache.getline(self.path, self.line).strip()

    @property
    def short_path(self) -> str:
        """The path relative to the current folder, or only the file name if it lies elsewhere."""
        path = Path(self.path)
        if path.is_absolute():
            path = (
                path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else Path(path.name)
            )
        return path.name if "site-packages" in path.parts else path.as_posix()

    def in_full(self) -> str:
        """Formats the location as in "model.py:31 in attend: scores = q @ k.T"."""
        place = f"{self.short_path}:{self.line}" + f" in {self.scope}" * bool(self.scope)
        return f"{place}: {self.code}".removesuffix(": ")

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.code}".removesuffix(": ")


def is_users(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in LIBRARIES


def _outer_name(qualified: str) -> str:
    """Returns the name of the function that encloses a lambda or a comprehension, if any."""
    parts = qualified.split(".")
    return next((part for part in reversed(parts) if part[0] != "<"), parts[-1])


def user_location(frame: FrameType | None = None) -> Location | None:
    """Returns the location of the innermost caller that is not in one of `LIBRARIES`."""
    frame = frame or sys._getframe(1)
    while frame is not None:
        if is_users(frame):
            code = frame.f_code
            scope = _outer_name(code.co_qualname) if code.co_name[0] == "<" else code.co_name
            return Location(code.co_filename, frame.f_lineno, scope)
        frame = frame.f_back
    return None


def location_of(error: BaseException) -> Location | None:
    """Returns the user's innermost line in the traceback of `error`."""
    frames = [each for each in traceback.walk_tb(error.__traceback__) if is_users(each[0])]
    return Location(frames[-1][0].f_code.co_filename, frames[-1][1]) if frames else None


def warn(message: str) -> None:
    """Issues a warning that is attributed to the user's line."""
    path, line, *_ = user_location() or Location("", 0)
    warnings.warn_explicit(message, UserWarning, path, line)

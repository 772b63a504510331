"""Finds the line of the user's code that is being traced."""

import linecache
import sys
from types import FrameType
from typing import NamedTuple

_LIBRARIES = frozenset(
    {"ferrule", "ferrule_lowering", "numpy", "optree", "contextlib", "einops", "scipy", "xarray"}
)


class Location(NamedTuple):
    path: str
    line: int

    def __str__(self) -> str:
        code = linecache.getline(self.path, self.line).strip()
        return f"{self.path}:{self.line}: {code}" if code else f"{self.path}:{self.line}"


def user_location() -> Location | None:
    """The innermost caller that is not Ferrule or a library that calls it back."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in _LIBRARIES:
            return Location(frame.f_code.co_filename, frame.f_lineno)
        frame = frame.f_back
    return None

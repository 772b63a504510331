"""Writes the program after each pass, and the kernels, into the folder FERRULE_DUMP_DIR."""

import itertools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from ferrule.compiler.targets import Target
from ferrule.errors import ArgumentError


def dump_folder() -> str | None:
    return os.environ.get("FERRULE_DUMP_DIR") or None


def dumper(target: Target) -> Callable[[str, str], None] | None:
    """Returns a function that writes dumps into a new folder, or None if dumping is off.

    Only the owner can read the folder, as programs contain constants.
    """
    if (root := dump_folder()) is None:
        return None
    try:
        os.makedirs(root, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{target.name}-", dir=root))
    except OSError as error:
        raise ArgumentError(f"FERRULE_DUMP_DIR must name a folder to write to: {error}") from None
    numbers = itertools.count(1)

    def dump(name: str, text: str) -> None:
        file = folder / f"{next(numbers):03}-{name.replace(' ', '-')}.txt"
        file.write_text(f"{text}\n", encoding="utf-8")

    return dump

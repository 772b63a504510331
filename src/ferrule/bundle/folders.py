"""Where a bundle's files are, while one export replaces them and after one was killed.

An export writes its files into `STAGING`, and commits by renaming that to `PENDING`. It then moves
each file to its place, the manifest last. Until a file has moved, readers take it from `PENDING`.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ferrule.errors import ArgumentError

STAGING, PENDING = ".ferrule-staging", ".ferrule-pending"


def as_path(path: Any) -> Path:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or "\0" in text:
        raise ArgumentError(f"a path must be a string or a Path, not {path!r:.80}")
    return Path(text)


def current(folder: Path, name: str) -> Path:
    """The file of that name in the bundle that was committed last."""
    return folder / PENDING / name if os.path.isfile(folder / PENDING / name) else folder / name


@contextmanager
def locked(folder: Path, *, for_writing: bool) -> Iterator[None]:
    """Makes an export take turns with loads and other exports, where folders can be locked."""
    with ExitStack() as cleanup:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                cleanup.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX if for_writing else fcntl.LOCK_SH)
                # Closing is not enough if a child that was forked meanwhile has the descriptor.
                cleanup.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield


def sync(folder: Path) -> None:
    """Makes the names in `folder` survive a power cut, where folders can be synced."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

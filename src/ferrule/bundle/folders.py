"""Locates a bundle's files, even during an export or after an export was killed.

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
    """Returns the path of the file `name` in the most recently committed bundle."""
    return folder / PENDING / name if os.path.isfile(folder / PENDING / name) else folder / name


@contextmanager
def locked(folder: Path, *, for_writing: bool) -> Iterator[None]:
    """Locks `folder`, exclusively for writing and shared for reading, where the system allows."""
    with ExitStack() as cleanup:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                cleanup.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX if for_writing else fcntl.LOCK_SH)
                # Unlock explicitly: a child that was forked meanwhile would keep the lock after
                # close.
                cleanup.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield


def sync(folder: Path) -> None:
    """Flushes the entries of `folder` to disk, where the system allows."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

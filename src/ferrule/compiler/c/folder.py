"""Puts a library's files in a folder, and replaces only those of an earlier library."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ferrule.errors import BundleError

#: The file that lists the library's files, one per line.
LISTING = ".ferrule-library"


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yields a staging folder, and then moves its files into `folder`.

    If writing fails or another file is in the way, `folder` is unchanged.
    """
    is_new = not os.path.lexists(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=".ferrule-staging-", dir=folder))
        try:
            yield staging
            _move(staging, folder)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise BundleError(f"to_c: cannot write {folder}: {error}") from error
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def _files(folder: Path) -> set[str]:
    paths = (*folder.glob("*"), *folder.glob("test/*"))
    return {path.relative_to(folder).as_posix() for path in paths if not path.is_dir()}


def _move(staging: Path, folder: Path) -> None:
    listing, new = folder / LISTING, _files(staging)
    listed = listing.read_text().splitlines() if listing.is_file() else []
    old = _files(folder).intersection(listed)
    if taken := sorted(name for name in new - old if os.path.lexists(folder / name)):
        raise BundleError(
            f"to_c: {folder / taken[0]} is in the way, and is not part of an earlier library",
            "Move it, or choose another folder.",
        )
    listing.write_text("".join(f"{name}\n" for name in sorted(old | new)))
    for name in new:
        (folder / name).parent.mkdir(exist_ok=True)
        (staging / name).replace(folder / name)
    for name in old - new:
        (folder / name).unlink()
    listing.write_text("".join(f"{name}\n" for name in sorted(new)))

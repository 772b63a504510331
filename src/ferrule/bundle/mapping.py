"""Notices a write to a file whose memory a loaded bundle is using."""

import hashlib
import os
import weakref
from pathlib import Path

from ferrule.errors import BundleError


class MappedFile:
    """Detects writes to a file. It holds the file open, so a rename or deletion is no change."""

    def __init__(self, path: Path, checksum: str | None) -> None:
        self._path, self._descriptor = path, os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._stamp = self._current_stamp()
        self._checksum = checksum or self._current_checksum()

    def _current_stamp(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_mtime_ns, status.st_size

    def _current_checksum(self) -> str:
        checksum, offset = hashlib.sha256(), 0
        while chunk := os.pread(self._descriptor, 2**20, offset):
            checksum.update(chunk)
            offset += len(chunk)
        return checksum.hexdigest()

    def require_unchanged(self) -> None:
        if (stamp := self._current_stamp()) == self._stamp:
            return
        if self._current_checksum() != self._checksum:
            raise BundleError(
                f"{self._path} was overwritten while a loaded bundle was using it",
                "Load the bundle again. To keep the old one running, rename a new file into place.",
            )
        self._stamp = stamp

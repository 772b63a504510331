"""Compiled modules on disk. An entry is its payload's SHA-256, then the payload."""

import contextlib
import hashlib
import os
import re
import secrets
import warnings
from pathlib import Path

import platformdirs

from ferrule.compiler.settings import setting

_DEFAULT_MEGABYTES = 1000
#: Matches only cache files, as the folder may hold others. A killed writer leaves a `.partial`.
_OURS = re.compile(r"(lowered-)?[0-9a-f]{64}(\.\w+\.partial)?")
#: Listing the folder is slow, so trim only about this many times per cache-full of writes.
_TRIMS = 100


def folder() -> Path:
    return Path(os.environ.get("FERRULE_CACHE_DIR") or platformdirs.user_cache_dir("ferrule"))


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


def read(key: str) -> bytes | None:
    """Returns the payload, or None if it is missing or damaged: a bad byte could crash IREE."""
    try:
        entry = (folder() / key).read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):  # a read-only cache still serves
        os.utime(folder() / key)
    return entry[32:] if entry[:32] == _checksum(key, entry[32:]) else None


def write(key: str, payload: bytes) -> None:
    """Stores `payload` atomically, so that no process sees a partial entry."""
    limit = 1e6 * setting("FERRULE_CACHE_MEGABYTES", _DEFAULT_MEGABYTES, "megabytes")
    entry = _checksum(key, payload) + payload
    if len(entry) > limit:
        return
    partial = folder() / f"{key}.{secrets.token_hex(8)}.partial"
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        partial.write_bytes(entry)
        with contextlib.suppress(FileNotFoundError):  # another process has trimmed it already
            partial.replace(folder() / key)
        # Evict now and then, with the checksum as the source of randomness.
        if int.from_bytes(entry[:4]) / 2**32 * limit < _TRIMS * len(entry):
            _trim(limit)
    except OSError as error:
        warnings.warn(
            f"compiled code cannot be cached in {folder()}: {error.strerror}. "
            "Set FERRULE_CACHE_DIR to another folder.",
            stacklevel=2,
        )
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _trim(limit: float) -> None:
    """Evicts the least recently used entries. Another process may be evicting the same ones."""
    entries = []
    for path in folder().iterdir():
        with contextlib.suppress(FileNotFoundError):
            if _OURS.fullmatch(path.name):
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
    for _, size, path in sorted(entries, reverse=True):
        if (limit := limit - size) < 0:
            path.unlink(missing_ok=True)

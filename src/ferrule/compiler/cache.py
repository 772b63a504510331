"""Compiled modules on disk. An entry is its payload's SHA-256, then the payload."""

import hashlib
import os
import tempfile
import warnings
from pathlib import Path

import platformdirs


def folder() -> Path:
    return Path(os.environ.get("FERRULE_CACHE_DIR") or platformdirs.user_cache_dir("ferrule"))


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


def read(key: str) -> bytes | None:
    """The payload, or None if it is missing or damaged. One wrong byte could crash the runtime."""
    try:
        entry = (folder() / key).read_bytes()
    except OSError:
        return None
    return entry[32:] if entry[:32] == _checksum(key, entry[32:]) else None


def write(key: str, payload: bytes) -> None:
    """Another process sees the whole entry or none of it."""
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder()) as staging:
            Path(staging, key).write_bytes(_checksum(key, payload) + payload)
            Path(staging, key).replace(folder() / key)
    except OSError as error:
        warnings.warn(f"compiled code cannot be cached in {folder()}: {error}", stacklevel=2)

"""Gives each snapshot a file of its own, across processes and on any file system."""

import functools
import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def file_name(name: str) -> str:
    """Returns a portable file name for `name`, with a hash added if `name` had to change."""
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("._")[:100]
    return plain if plain == name else f"{plain}-{_digest(name)[:8]}"


class Claims:
    """Records which text claims each snapshot file in this run. All processes share `folder`."""

    def __init__(self, folder: Path, root: Path, skipped: Sequence[str]) -> None:
        """`skipped` has glob patterns for the folders below `root` that hold no tests."""
        self._folder, self._root, self._skipped = folder, root, skipped

    def take(self, path: Path, text: str) -> Path | None:
        """Returns the file for `text`, or None if another text has already claimed `path`.

        A new name gets a suffix if another differs from it only in case, as macOS and Windows would
        treat the two as one file.
        """
        claims = self._folder / _digest(str(path).lower())[:32]
        claims.mkdir(parents=True, exist_ok=True)
        # Each process writes its claim before it reads, so at least one of two rivals sees the
        # other.
        spelling, content = _digest(path.name)[:16], _digest(text)[:32]
        (claims / f"{spelling}.{content}").touch()
        rivals = [each for each in claims.iterdir() if each.name != f"{spelling}.{content}"]
        if any(rival.stem == spelling for rival in rivals):
            return None
        suffixed = path.with_stem(f"{path.stem}-{spelling[:8]}")
        stored = os.listdir(path.parent) if path.parent.is_dir() else []
        if suffixed.name in stored:
            return suffixed
        has_twin = rivals or path.name.lower() in map(str.lower, stored)
        return suffixed if has_twin and path.name not in stored else path

    def has_namesake(self, module: Path) -> bool:
        """Whether another folder has a module of this name, collected in this run or not."""
        return self._file_names[module.name.lower()] > 1

    @functools.cached_property
    def _file_names(self) -> Counter[str]:
        names: Counter[str] = Counter()
        for _, folders, files in os.walk(self._root):
            if "pyvenv.cfg" in files:
                folders.clear()
            folders[:] = [x for x in folders if not any(fnmatch(x, y) for y in self._skipped)]
            names.update(map(str.lower, files))
        return names

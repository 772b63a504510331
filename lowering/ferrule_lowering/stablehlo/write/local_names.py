"""Renames the values of scalar code, where thousands would share one anchor and one counter.

Each value gets a fingerprint of the operations just before it, and is numbered only among values
with the same fingerprint. Inserting an operation then renumbers few others.
"""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

#: Values are renamed if more than this many share one operation and one anchor.
_LONGEST_RUN = 32
#: How many operations back a value's fingerprint looks.
_DEPTH = 3
_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|(%[\w.$-]+)')
_DEFINITION = re.compile(r" *((?:%[\w.$-]+(?:, )?)+) = ")


def _stem(name: str) -> str:
    return name.rpartition(".")[0]


def with_local_names(lines: Sequence[str]) -> list[str]:
    sources: dict[str, list[str]] = {}
    prints: dict[str, int] = {}
    for line in lines:
        if (found := _DEFINITION.match(line)) and not found[1].startswith("%constant."):
            rest = line[found.end() :]
            for position, name in enumerate(found[1].split(", ")):
                sources[name] = list(filter(None, _NAME.findall(rest)))
                prints[name] = _checksum(name[: name.index(".")], position, _NAME.sub("", rest))
    runs = Counter(map(_stem, sources))
    if max(runs.values(), default=0) <= _LONGEST_RUN:
        return list(lines)
    for _ in range(_DEPTH):
        prints = {x: _checksum(prints[x], *(prints.get(y, y) for y in sources[x])) for x in sources}
    renamed, numbers = {}, Counter[str]()
    for name in (name for name in sources if runs[_stem(name)] > _LONGEST_RUN):
        stem = f"{_stem(name)}.{prints[name] % 16**3:03x}"
        renamed[name] = f"{stem}_{numbers[stem]}"
        numbers[stem] += 1
    taken = {name for line in lines for name in _NAME.findall(line)} - renamed.keys()
    renamed = {old: new for old, new in renamed.items() if new not in taken}
    return [_NAME.sub(lambda found: renamed.get(found[0], found[0]), line) for line in lines]


def _checksum(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode())

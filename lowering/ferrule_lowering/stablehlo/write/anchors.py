"""Chooses a value's anchor: the argument that the value is named after.

The anchor is the argument that most recently joined the value's ancestors. Unlike a distance in
operations, that choice does not change when an edit inserts an operation.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

#: An argument that joins more often than this is shared between layers, so is a poor anchor.
_MOST_JOINS = 4


class Anchor(NamedTuple):
    #: When the argument joined. It is 0 for a value that depends on nothing else.
    time: int = 0
    name: str = ""


UNANCHORED = Anchor()


class Anchors:
    def __init__(self) -> None:
        self._joins: Counter[str] = Counter()
        self._time = 1

    def of_result(self, operands: Sequence[Anchor], outer: Anchor) -> Anchor:
        """Returns a result's anchor. Ties go to the last operand, usually a layer's weights."""
        named = list(dict.fromkeys(anchor for anchor in reversed(operands) if anchor.name))
        if len(named) <= 1:
            return named[0] if named else outer
        self._time += 1
        self._joins.update(anchor.name for anchor in named if not anchor.time)
        for anchor in named:
            if not anchor.time and self._joins[anchor.name] <= _MOST_JOINS:
                return Anchor(self._time, anchor.name)
        latest = max(named, key=lambda anchor: anchor.time)
        return Anchor(latest.time or 1, latest.name)

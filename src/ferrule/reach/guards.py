"""Tells whether anything that a trace could read has changed since."""

import functools
import types
from collections import deque
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ferrule import nesting
from ferrule.reach.contents import is_frozen, is_unchanged, remembered
from ferrule.reach.objects import MISSING
from ferrule.reach.walk import Place, Reach

Result = TypeVar("Result")
#: Here a place with `is_whole` has as its value the copy that `remembered` returned.
Places: TypeAlias = dict[tuple[int, Hashable], Place]


class Guard:
    def __init__(self, places: Places) -> None:
        self._watch(places)
        #: Whether any call has found everything unchanged.
        self.has_held = False

    def _watch(self, places: Places) -> None:
        self._places, self._is_identical = places, _identity_test(list(places.values()))

    def holds(self) -> bool:
        try:
            if self._is_identical():
                self.has_held = True
                return True
        except (IndexError, ValueError):  # an item or a cell's value is gone
            return False
        if _changed(self._places):
            return False
        # Values were only replaced by equal ones. Watch the new objects, to restore the fast path.
        items = self._places.items()
        self._watch({key: x if x.is_whole else x._replace(value=x.read()) for key, x in items})
        self.has_held = True
        return True

    def changes(self) -> list[str]:
        """Returns the labels of the places that have changed."""
        return [place.label for place in _changed(self._places).values()]

    def largest(self) -> tuple[int, str]:
        """Returns how many bytes each check compares, and the label of the largest place."""
        sizes = [(x.value.bytes, x.label) for x in self._places.values() if x.is_whole]
        return sum(size for size, _ in sizes), max(sizes, default=(0, ""))[1]

    def ignore_changes_by(self, functions: Collection[Any]) -> None:
        """Stops watching the places that the callbacks `functions` have just changed."""
        has_held = self.has_held
        if not self.holds():
            theirs = Reach([("a callback", function) for function in functions]).places
            changed = {key: x for key, x in _changed(self._places).items() if key in theirs}
            self._watch(_without(self._places, changed))
        self.has_held = has_held


def guarded(roots: Sequence[tuple[str, Any]], trace: Callable[[], Result]) -> tuple[Result, Guard]:
    """Returns `trace()`, and a guard over everything that it could read from `roots`.

    Values that the trace itself overwrote, such as a counter, are not watched. Values that it only
    initialized, such as a cached table, are watched from then on.
    """
    before = _remembered(Reach(roots))
    with nesting.noting_dataclasses() as read_whole:
        result = trace()
    overwritten = {key: x for key, x in _changed(before).items() if not _is_first_value(x)}
    return result, Guard(_without(_remembered(Reach(roots, read_whole)), overwritten))


def _identity_test(places: list[Place]) -> Callable[[], bool]:
    """Returns a function that tests whether each place still holds the same object.

    It runs on every `jit` call, and one generated expression takes a third of the time of a loop.
    """
    scope: dict[str, Any] = {}
    forms = []
    for n, place in enumerate(places):
        read: Any = place.read
        function, arguments = (
            (read.func, read.args) if type(read) is functools.partial else (read, ())
        )
        scope[f"read{n}"], scope[f"value{n}"] = function, place.value
        scope.update((f"argument{n}_{k}", each) for k, each in enumerate(arguments))
        forms.append((len(arguments), place.is_whole))
    # CPython specializes a code object to its globals, so each function needs its own copy.
    return types.FunctionType(_test_code(tuple(forms)).replace(), scope)


@functools.lru_cache(maxsize=64)
def _test_code(forms: tuple[tuple[int, bool], ...]) -> types.CodeType:
    terms = ["True"]
    for n, (count, is_whole) in enumerate(forms):
        call = f"read{n}({', '.join(f'argument{n}_{k}' for k in range(count))})"
        terms.append(f"value{n}.match({call})" if is_whole else f"{call} is value{n}")
    return eval(f"lambda: {' and '.join(terms)}").__code__


def _is_first_value(before: Place) -> bool:
    """Whether a change to this place only initializes it, as when an object fills a cache."""
    if before.is_whole:
        return not isinstance(before.owner, dict | list | set | deque | np.ndarray)
    return before.value is None or before.value is MISSING


def _remembered(reach: Reach) -> Places:
    return {
        key: x._replace(value=remembered(x.owner, x.value)) if x.is_whole else x
        for key, x in reach.places.items()
        if not (x.is_whole and isinstance(x.value, np.ndarray) and is_frozen(x.value))
    }


def _changed(places: Places) -> Places:
    def is_changed(place: Place) -> bool:
        try:
            now = place.read()
        except (IndexError, ValueError):
            return True
        return not (place.value.match(now) if place.is_whole else is_unchanged(place.value, now))

    return {key: place for key, place in places.items() if is_changed(place)}


def _without(places: Places, dropped: Places) -> Places:
    """Removes the `dropped` places. A list whose length changed is a log, so its items go too."""
    logs = {
        owner for (owner, key), x in dropped.items() if key is len and isinstance(x.owner, list)
    }
    return {key: x for key, x in places.items() if key not in dropped and key[0] not in logs}

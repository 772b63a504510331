"""The compiled versions of one signature. A change to what the function reads adds a version."""

import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from ferrule.compiler.failures import Call
from ferrule.reach.guards import Guard
from ferrule.runtime.array import Array
from ferrule.source import warn

#: Two versions let a flag toggle without recompiling, while old weights do not pile up.
MOST_KEPT = 2
#: Warn after this many consecutive calls have retraced, or spent long comparing captured arrays.
CALLS_BEFORE_WARNING = 3
#: Comparing fewer bytes than this is too fast to be worth timing.
FEWEST_TIMED_BYTES = 2**20
_LARGEST_SHARE = 1 / 3


class Warner:
    """Warns once for a jitted function."""

    def __init__(self, function: Any) -> None:
        self._name, self._has_warned = getattr(function, "__qualname__", "a function"), False

    def __call__(self, problem: str, label: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(f"jit: {self._name} {problem}. Pass `{label}` as an argument.")


class Version:
    """A compiled trace, with the guard that tells whether tracing again would give the same."""

    def __init__(
        self,
        call: Call,
        rebuild: Callable[[list[Array]], Any],
        guard: Guard,
        callbacks: Collection[Any],
        warn: Warner,
    ) -> None:
        #: Takes the leaves in the order in which the caller wrote them.
        self.call = _with_side_effects(call, guard, callbacks) if callbacks else call
        #: Makes the nest of results from the flat ones.
        self.rebuild = rebuild
        self.guard, self.is_current = guard, guard.holds
        #: How many consecutive calls had to retrace, up to the one that made this version.
        self.streak = 0
        size, label = guard.largest()
        if size >= FEWEST_TIMED_BYTES:
            timed = _Timed(self.call, guard, label, warn)
            self.call, self.is_current = timed.call, timed.holds

    def follow(self, stale: "Version", changes: Sequence[str], warn: Warner) -> None:
        self.streak = 1 if stale.guard.has_held else stale.streak + 1
        if self.streak >= CALLS_BEFORE_WARNING and changes:
            warn(f"is traced again at every call, as `{changes[0]}` keeps changing", changes[0])


def _with_side_effects(call: Call, guard: Guard, callbacks: Collection[Any]) -> Call:
    def calling_back(leaves: Sequence[Any]) -> list[Array]:
        try:
            return call(leaves)
        finally:
            guard.ignore_changes_by(callbacks)

    return calling_back


class _Timed:
    """Measures how much of each call goes into comparing captured arrays."""

    def __init__(self, call: Call, guard: Guard, label: str, warn: Warner) -> None:
        self._call, self._guard, self._label, self._warn = call, guard, label, warn
        self._comparing, self._slow_calls = 0.0, 0

    def holds(self) -> bool:
        start = time.perf_counter()
        holds = self._guard.holds()
        self._comparing = time.perf_counter() - start
        return holds

    def call(self, leaves: Sequence[Any]) -> list[Array]:
        start = time.perf_counter()
        results = self._call(leaves)
        whole = self._comparing + time.perf_counter() - start
        self._slow_calls = self._slow_calls + 1 if self._comparing > _LARGEST_SHARE * whole else 0
        if self._slow_calls == CALLS_BEFORE_WARNING:
            problem = f"spends much of each call checking that `{self._label}` has not changed"
            self._warn(problem, self._label)
        return results

"""A loaded bundle's state, and the nest in which the user sees it and may change it."""

import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ferrule.bundle.signatures import TypedNest
from ferrule.runtime.array import Array, as_state, is_untouched, on_device, placement
from ferrule.runtime.devices import Device


class _Current(NamedTuple):
    """The state as one tuple, so that an interrupt cannot leave an update half done."""

    arrays: list[Array]
    #: The positions of the arrays whose memory is not shared, except with the Arrays in `_lent`.
    own: frozenset[int] = frozenset()
    #: Set while a call may have overwritten arrays: their positions, and a function to restore
    #: them.
    undo: tuple[Sequence[int], Callable[[], list[Array]]] | None = None


def _references(holder: Any, key: int | str) -> int:
    return sys.getrefcount(holder[key])


_ONE_REFERENCE = _references([object()], 0)


class State:
    """A bundle's state, which each call replaces. `model.state["x"] = y` also takes effect."""

    _reaches = ("arrays",)

    def __init__(self, types: TypedNest, device: Device, first: Sequence[Any]) -> None:
        """`first` is the initial state, in which None stands for zeros."""
        self._types, self._device, self.lock = types, device, threading.RLock()
        self.first = [None if x is None else self._placed(x) for x in first]
        #: The Arrays that were handed out, and the nest that the user was given, with its leaves.
        self._lent: list[Array] = []
        self._shown: tuple[Any, list[Any]] | None = None
        self.reset()

    def _placed(self, array: Any) -> Array:
        return as_state(on_device(array, self._device, "the state"))

    def _rebind(self, arrays: list[Array], own: frozenset[int]) -> None:
        self._current, self._lent, self._shown = _Current(arrays, own), [], None

    def reset(self) -> None:
        zeros = {n: x for n, x in enumerate(self._types.specs) if self.first[n] is None}
        made = (
            Array(self._device.zeros(x).ref, placement(x, self._device)) for x in zeros.values()
        )
        with self.lock:
            self._rebind([next(made) if x is None else x for x in self.first], frozenset(zeros))

    def assign(self, arrays: Sequence[Any]) -> None:
        with self.lock:
            self._rebind(list(map(self._placed, arrays)), frozenset())

    def _settled(self) -> _Current:
        arrays, own, undo = self._current
        if undo:
            restored = dict(zip(undo[0], undo[1](), strict=True))
            self._current = _Current([restored.get(n, x) for n, x in enumerate(arrays)], own)
        if self._shown is not None:
            self._take_changes(*self._shown)
        return self._current

    @property
    def arrays(self) -> list[Array]:
        """The current arrays, which later calls will not overwrite."""
        with self.lock:
            arrays = self._settled().arrays
            self._lent = self._lent or [as_state(x, is_watched=True) for x in arrays]
            return self._lent

    def nest(self) -> Any:
        with self.lock:
            arrays = self.arrays
            if self._shown is None:
                self._shown = self._types.unflatten(arrays), list(arrays)
            return self._shown[0]

    def for_call(self, overwritten: Sequence[int]) -> list[Array]:
        """Returns the arrays for a call, copying shared ones in `overwritten`. Hold the lock."""
        arrays, own, _ = self._settled()
        if not overwritten:  # any result may alias any state array, so none is owned now
            self._current = _Current(arrays)
            return arrays
        if self._lent:
            own = self._unseen(own)
        if shared := [n for n in overwritten if n not in own]:
            arrays = list(arrays)
            for n in shared:
                arrays[n] = Array(self._device.duplicate(arrays[n]._view), arrays[n]._placement)
        self._current, self._lent = _Current(arrays, frozenset(overwritten)), []
        return arrays

    def _unseen(self, own: frozenset[int]) -> frozenset[int]:
        """Returns the positions in `own` whose lent Arrays, and all views of them, are gone."""
        if self._shown:
            is_leaf = self._types.structure.is_leaf()
            if _references(self._shown, 0) > _ONE_REFERENCE + 2 * is_leaf:
                return frozenset()
            self._shown = None
        if _references(vars(self), "_lent") > _ONE_REFERENCE:
            return frozenset()
        lent = self._lent
        return frozenset(
            n for n in own if _references(lent, n) == _ONE_REFERENCE and is_untouched(lent[n])
        )

    def begin(self, overwritten: Sequence[int], undo: Callable[[], list[Array]]) -> None:
        """Starts an in-place call. Unless `commit` follows, `undo` runs before the next read."""
        self._current = self._current._replace(undo=(overwritten, undo))

    def commit(self, arrays: list[Array], overwritten: Sequence[int]) -> None:
        self._rebind(arrays, frozenset(overwritten))

    def _take_changes(self, nest: Any, before: list[Any]) -> None:
        self._shown = None  # so a bad change raises once, and leaves the state as it was
        leaves, (arrays, own, _) = self._types.leaves(nest, "state"), self._current
        for n, leaf in enumerate(leaves):
            if leaf is before[n] and isinstance(leaf, Array):
                continue
            # A NumPy array in the nest may have been written in place.
            new = self._types.checked(n, leaf, "state")
            if leaf is not before[n] or new.tobytes() != np.asarray(arrays[n]).tobytes():
                arrays, own = [*arrays[:n], self._placed(new), *arrays[n + 1 :]], own - {n}
                if lent := self._lent:
                    self._lent = [*lent[:n], as_state(arrays[n]), *lent[n + 1 :]]
        self._current, self._shown = _Current(arrays, own), (nest, leaves)

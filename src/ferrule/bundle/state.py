"""A loaded bundle's state, and the nest in which the user sees it and may change it."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule.bundle.signatures import TypedNest
from ferrule.runtime.array import Array, as_state, on_device
from ferrule.runtime.devices import Device


class State:
    """Acts as a Python attribute that each call rebinds: `model.state["x"] = y` takes effect."""

    _reaches = ("arrays",)

    def __init__(self, types: TypedNest, device: Device, first: Sequence[Any]) -> None:
        self._types, self._device, self.lock = types, device, threading.RLock()
        self.first = self._arrays = self._placed(first)
        #: The nest that the user was given, and its leaves when they were last looked at.
        self._shown: tuple[Any, list[Any]] | None = None

    def _placed(self, arrays: Sequence[Any]) -> list[Array]:
        return [as_state(on_device(array, self._device, "the state")) for array in arrays]

    @property
    def arrays(self) -> list[Array]:
        with self.lock:
            if self._shown is not None:
                self._take_changes(*self._shown)
            return self._arrays

    @arrays.setter
    def arrays(self, arrays: list[Array]) -> None:
        with self.lock:
            self._arrays, self._shown = arrays, None

    def assign(self, arrays: Sequence[Any]) -> None:
        self.arrays = self._placed(arrays)

    def nest(self) -> Any:
        with self.lock:
            arrays = self.arrays
            if self._shown is None:
                leaves = list(map(as_state, arrays))
                self._shown = self._types.unflatten(leaves), leaves
            return self._shown[0]

    def _take_changes(self, nest: Any, before: list[Any]) -> None:
        self._shown = None  # so a bad change raises once, and leaves the state as it was
        leaves, arrays = self._types.leaves(nest, "state"), self._arrays
        for n, leaf in enumerate(leaves):
            if leaf is before[n] and isinstance(leaf, Array):
                continue
            # A NumPy array in the nest may have been written in place.
            new = self._types.checked(n, leaf, "state")
            if leaf is not before[n] or new.tobytes() != np.asarray(arrays[n]).tobytes():
                arrays = [*arrays[:n], *self._placed([new]), *arrays[n + 1 :]]
        self._arrays, self._shown = arrays, (nest, leaves)

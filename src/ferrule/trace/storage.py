"""Gives immutable values the aliasing of NumPy arrays: a view sees a write to its base."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Shape
from ferrule.errors import ReadOnlyError
from ferrule.ir import Var
from ferrule.trace.builder import state


class Lens(NamedTuple):
    """How a view derives from its parent."""

    read: Callable[[Var], Var]
    #: From the parent's value and the view's new one, the parent's new one. None if read-only.
    write: Callable[[Var, Var], Var] | None
    #: What the view's strides would be, in elements. They decide whether a reshape copies.
    strides: Shape


def contiguous_strides(shape: Shape) -> Shape:
    return tuple(dims.product(shape[axis + 1 :]) for axis in range(len(shape)))


class Storage:
    """The current value of a base array."""

    __slots__ = ("read_only", "value")

    def __init__(self, value: Var, read_only: str = "") -> None:
        self.value = value
        self.read_only = read_only


class View:
    """A chain of lenses on a storage. It reads again only after a write."""

    __slots__ = ("base_seen", "lens", "owner", "parent", "storage", "value_seen")

    def __init__(self, storage: Storage, parent: View | None = None, lens: Lens | None = None):
        self.storage = storage
        self.parent = parent
        self.lens = lens
        self.owner = state.builder
        self.base_seen = storage.value
        self.value_seen = lens.read(parent.read()) if parent and lens else storage.value

    def through(self, lens: Lens) -> View:
        return View(self.storage, self, lens)

    @property
    def strides(self) -> Shape:
        return self.lens.strides if self.lens else contiguous_strides(self.value_seen.shape)

    def read(self) -> Var:
        if self.base_seen is self.storage.value:
            return self.value_seen
        value = self.storage.value
        for lens in self._lenses():
            value = lens.read(value)
        # What a nested trace computes is not there for the code after it.
        if state.builder is self.owner:
            self.base_seen, self.value_seen = self.storage.value, value
        return value

    def write(self, value: Var) -> None:
        lenses = self._lenses()
        reason = self.storage.read_only
        if not reason and any(lens.write is None for lens in lenses):
            reason = "a broadcast, a diagonal or a view of windows"
        if not reason and self.storage.value.scope is not state.builder:
            reason = "an array that a nested function captured"
        if reason:
            raise ReadOnlyError(
                f"cannot write to {reason}: it is read-only",
                "Write to a .copy() of it, which is free.",
            )
        parents = [self.storage.value]
        for lens in lenses[:-1]:
            parents.append(lens.read(parents[-1]))
        for lens in reversed(lenses):
            assert lens.write is not None
            value = lens.write(parents.pop(), value)
        assert state.builder is not None
        self.storage.value = state.builder.local(value)

    def _lenses(self) -> list[Lens]:
        lenses, view = [], self
        while view.parent and view.lens:
            lenses.append(view.lens)
            view = view.parent
        return lenses[::-1]

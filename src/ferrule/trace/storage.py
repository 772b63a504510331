"""Gives immutable values the aliasing of NumPy arrays: a view sees a write to its base."""

from __future__ import annotations

from collections.abc import Callable, MutableMapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ferrule.dims import Shape, Size
from ferrule.dtypes import DType
from ferrule.errors import ReadOnlyError, TraceError
from ferrule.ir import Var
from ferrule.source import Location, user_location
from ferrule.trace.builder import Builder, state
from ferrule.trace.strides import Order, contiguous_strides, strides_in_order


class Lens(NamedTuple):
    """How a view derives from its parent."""

    read: Callable[[Var], Var]
    #: Maps the parent's value and the view's new value to the parent's new value. None if
    #: read-only.
    write: Callable[[Var, Var], Var] | None
    #: The view's strides in NumPy, in elements. They decide whether a reshape copies.
    strides: Shape


class Uncertainty(NamedTuple):
    cause: str
    hint: str


_MEMORY_ORDER = Uncertainty(
    "NumPy's reshape returns a view or a copy depending on the memory order, which the trace "
    "does not know",
    "To share the write, reshape a .copy() of the array, and go on with that copy. "
    "To keep the two apart, .copy() the reshaped array.",
)


class Storage:
    """The current value of a base array."""

    __slots__ = ("__weakref__", "doubt", "is_order_known", "read_only", "strides", "twins", "value")

    def __init__(self, value: Var, read_only: str = "") -> None:
        self.value = value
        self.read_only = read_only
        #: None means C order, which is also assumed while the order is unknown.
        self.strides: Shape | None = None
        self.is_order_known = True
        #: The storages that may alias this one in NumPy, each with the reason the trace cannot
        #: tell.
        self.twins: MutableMapping[Storage, Uncertainty] | None = None
        #: Set once a twin is written to. This storage's value is then unknown, and reads raise.
        self.doubt: tuple[Uncertainty, Location | None] | None = None

    def pair(self, other: Storage, why: Uncertainty) -> None:
        for first, second in (self, other), (other, self):
            first.twins = WeakKeyDictionary() if first.twins is None else first.twins
            first.twins[second] = why

    def require_known_value(self) -> None:
        if self.doubt:
            (cause, hint), location = self.doubt
            raise TraceError(
                f"cannot tell if this array sees the write at {location}: {cause}", hint
            )

    def note_write(self) -> None:
        for twin, why in list(self.twins.items()) if self.twins else ():
            if not twin.doubt:
                twin.doubt = why, user_location()
                if state.block:
                    state.block.doubted.append(twin)


class View:
    """A chain of lenses on a storage. The value is cached until the storage is written to."""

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
        if self.lens:
            return self.lens.strides
        return self.storage.strides or contiguous_strides(self.value_seen.shape)

    def read(self) -> Var:
        if self.storage.doubt:
            self.storage.require_known_value()
        if state.block and state.block.repeats_anywhere and not self.storage.read_only:
            state.block.admit(self.storage, to_write=False)
        if self.base_seen is self.storage.value:
            return self.value_seen
        value = self.storage.value
        for lens in self._lenses():
            value = lens.read(value)
        # A value computed in a nested trace is not visible after that trace, so do not cache it.
        if state.builder is self.owner:
            self.base_seen, self.value_seen = self.storage.value, value
        return value

    def write(self, value: Var) -> None:
        lenses, reason = self._lenses(), self.read_only
        if state.block and not reason:
            state.block.admit(self.storage, to_write=True)
        if not reason and self.storage.value.scope is not state.builder:
            reason = "an array that a nested function captured"
        if reason:
            raise ReadOnlyError(
                f"cannot write to {reason}: it is read-only",
                "Write to a .copy() of it, which is free.",
            )
        self.storage.require_known_value()
        parents = [self.storage.value]
        for lens in lenses[:-1]:
            parents.append(lens.read(parents[-1]))
        for lens in reversed(lenses):
            assert lens.write is not None
            value = lens.write(parents.pop(), value)
        assert state.builder is not None
        self.storage.value = state.builder.local(value)
        self.storage.note_write()

    @property
    def read_only(self) -> str:
        """Describes the array for an error message if it is read-only. Empty if it is writable."""
        is_fixed = any(lens.write is None for lens in self._lenses())
        return self.storage.read_only or "a broadcast, a diagonal or a view of windows" * is_fixed

    def _lenses(self) -> list[Lens]:
        lenses, view = [], self
        while view.parent and view.lens:
            lenses.append(view.lens)
            view = view.parent
        return lenses[::-1]


class Stored:
    """An array whose elements are in a `Storage`."""

    __slots__ = ("_view", "is_scalar", "weak")
    _view: View
    #: Whether the array acts as a NumPy scalar, which is immutable.
    is_scalar: bool
    #: Whether the array stands for a Python scalar, and so is weakly typed.
    weak: bool

    @property
    def value(self) -> Var:
        """The array's current value."""
        return self._view.read()

    def assign(self, var: Var) -> None:
        self._view.write(var)

    @property
    def storage(self) -> Storage:
        return self._view.storage

    @property
    def read_only(self) -> str:
        return self._view.read_only

    @property
    def maker(self) -> Builder | None:
        """The builder of the trace that created this array."""
        return self._view.owner

    @property
    def element_strides(self) -> Shape:
        return self._view.strides

    @property
    def is_whole_in_c_order(self) -> bool:
        view = self._view
        return not (view.lens or view.storage.strides) and view.storage.is_order_known

    def lay_out(self, order: Order | None) -> None:
        """Sets the memory order of a new array. None means that it is unknown."""
        if order is None:
            self.storage.is_order_known = False
            return
        if self._view.lens:
            self._view = View(Storage(self.value, self.storage.read_only))
        is_c_order = list(order) == sorted(order)
        self.storage.strides = None if is_c_order else strides_in_order(self.shape, order)
        self.storage.is_order_known = True

    def may_overlap(self, other: Stored) -> None:
        """Marks this new array as one that NumPy may have made a view of `other`."""
        mine, theirs = self.storage, other.storage
        mine.is_order_known = False
        if theirs.read_only:
            return
        if state.block:
            state.block.admit(theirs, to_write=True)
        if theirs.value.scope is not state.builder:
            mine.read_only = "what may be a view of an array that a nested function captured"
            return
        for twin, why in [(theirs, _MEMORY_ORDER), *(theirs.twins or {}).items()]:
            mine.pair(twin, why)

    @property
    def shape(self) -> Shape:
        return self._view.value_seen.shape

    @property
    def dtype(self) -> DType:
        return self._view.value_seen.dtype

    @property
    def ndim(self) -> int:
        return len(self._view.value_seen.shape)

    @property
    def size(self) -> Size:
        return self._view.value_seen.spec.size

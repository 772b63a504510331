"""Traceable `r_`, `c_`, `mgrid`, `ogrid` and `ndarray`. NumPy's own do not dispatch to tracers."""

from typing import Any

import numpy as np

from ferrule.errors import ArgumentError
from ferrule.numpy.creation import asarray
from ferrule.numpy.grids import arange, linspace
from ferrule.numpy.promotion import common_dtype, holds_traced, operand
from ferrule.numpy.views import at_least
from ferrule.trace.builder import is_tracing
from ferrule.trace.dispatch import dispatch, unsupported
from ferrule.trace.tracer import Traced


class Concatenator:
    """Implements `r_` and `c_`. It defers to NumPy unless an item is traced."""

    def __init__(self, name: str, axis: int, rank: int, place: int) -> None:
        self._name, self._defaults = name, (axis, rank, place)

    def __getitem__(self, key: Any) -> Any:
        items = list(key) if isinstance(key, tuple) else [key]
        bounds = [(item.start, item.stop, item.step) for item in items if isinstance(item, slice)]
        if not holds_traced([items, bounds]):
            return getattr(np, self._name)[key]
        axis, rank, place = self._settings(items.pop(0) if isinstance(items[0], str) else "")
        parts = [_range(item) if isinstance(item, slice) else operand(item) for item in items]
        dtype = common_dtype(*parts)
        return np.concatenate([_with_rank(asarray(x, dtype), rank, place) for x in parts], axis)

    def _settings(self, directive: str) -> tuple[int, ...]:
        """Returns the join axis, the minimum rank, and where a lower-rank part's axes go."""
        if directive in ("r", "c"):
            raise unsupported(f"numpy.{self._name}[{directive!r}], which makes a matrix,")
        try:
            given = tuple(map(int, directive.split(",")[:3])) if directive else ()
        except ValueError:
            raise ArgumentError(f"{self._name}: unknown directive {directive!r}") from None
        return given + self._defaults[len(given) :]


def _range(item: slice) -> Traced:
    start, step = 0 if item.start is None else item.start, 1 if item.step is None else item.step
    if np.iscomplexobj(step):
        return linspace(start, item.stop, int(abs(step)))
    return arange(start, item.stop, step)


def _with_rank(x: Traced, rank: int, place: int) -> Traced:
    added = rank - x.ndim
    if added <= 0 or place == -1:
        return at_least(x, rank)
    before = place + added + 1 if place < 0 else place
    return x.reshape(*[1] * before, *x.shape, *[1] * (added - before))


class Grid:
    """Implements `mgrid` and `ogrid`, which return traced arrays inside a trace."""

    def __init__(self, name: str) -> None:
        self._original = getattr(np, name)

    def __getitem__(self, key: Any) -> Any:
        items = key if isinstance(key, tuple) else [key]
        if not is_tracing():
            return self._original[key]
        if not holds_traced([(item.start, item.stop, item.step) for item in items]):
            if not isinstance(key, tuple):
                return asarray(self._original[key], copy=True)
            lines = [asarray(x, copy=True) for x in np.ogrid[key]]
        else:
            ranges = list(map(_range, items))
            if not isinstance(key, tuple):
                return ranges[0]
            dtype = common_dtype(*ranges)
            lines = list(
                np.meshgrid(*(x.astype(dtype) for x in ranges), indexing="ij", sparse=True)
            )
        return tuple(lines) if self._original.sparse else np.stack(np.broadcast_arrays(*lines))


class _Maker(type):
    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        """Makes a user's subclass derive from `np.ndarray` itself, not from this stand-in."""
        if any(isinstance(each, _Maker) for each in bases):
            return type(
                name, tuple(np.ndarray if isinstance(x, _Maker) else x for x in bases), members
            )
        return super().__new__(cls, name, bases, members)

    def __call__(cls, shape: Any, dtype: Any = float, *others: Any, **options: Any) -> Any:
        if not is_tracing() or others or options.keys() - {"order"}:
            return np.ndarray(shape, dtype, *others, **options)
        return dispatch(np.empty, (shape, dtype), options)

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, np.ndarray)

    def __subclasscheck__(cls, kind: type) -> bool:
        return issubclass(kind, np.ndarray)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is np.ndarray

    def __hash__(cls) -> int:
        return hash(np.ndarray)


class ndarray(np.ndarray, metaclass=_Maker):
    """A stand-in for `np.ndarray`. Calling it inside a trace returns a traced array."""


mgrid, ogrid = Grid("mgrid"), Grid("ogrid")
r_, c_ = Concatenator("r_", 0, 1, -1), Concatenator("c_", -1, 2, 0)

"""`at(x)[index]`: indexed updates that return a new array and leave `x` unchanged."""

from collections.abc import Callable
from typing import Any

from ferrule.ir import Var
from ferrule.numpy.indexing import default_fill, read, updated
from ferrule.numpy.promotion import cast, operand
from ferrule.numpy.selection import parse
from ferrule.trace.running import stage


class Places:
    """The elements that `at(x)[index]` selects, with methods to read or update them.

    An out-of-range index raises IndexError by default. `mode="clip"` uses the nearest element
    instead, and "drop" or "fill" skips the update or reads `fill_value`. `unique_indices=True`
    promises that no index repeats, which saves `set` from finding the last of any duplicates.
    """

    def __init__(self, array: Any, index: Any) -> None:
        self._array, self._index = array, index

    def set(self, values: Any, mode: str | None = None, unique_indices: bool = False) -> Any:
        return self._update("set", values, mode, unique_indices)

    def add(self, values: Any, mode: str | None = None, unique_indices: bool = False) -> Any:
        return self._update("add", values, mode, unique_indices)

    def max(self, values: Any, mode: str | None = None, unique_indices: bool = False) -> Any:
        return self._update("max", values, mode, unique_indices)

    def min(self, values: Any, mode: str | None = None, unique_indices: bool = False) -> Any:
        return self._update("min", values, mode, unique_indices)

    def get(self, mode: str | None = None, fill_value: Any = None) -> Any:
        """Returns the elements. `fill_value` defaults to NaN for floats and 0 for other dtypes."""

        def compute(x: Var) -> Var:
            fill = default_fill(x) if fill_value is None else cast(operand(fill_value), x.dtype)
            return read(
                parse(self._index, x.shape, mode), x, fill if mode in ("fill", "drop") else None
            )

        return self._apply(compute)

    def _update(self, kind: str, values: Any, mode: str | None, unique: bool) -> Any:
        return self._apply(lambda x: updated(x, self._index, values, kind, mode, bool(unique)))

    def _apply(self, compute: Callable[[Var], Var]) -> Any:
        return stage(lambda x: [compute(x)], [self._array])[0]


class at:
    """`at(x)[index].set(values)` returns a copy of `x` with those elements replaced.

    The other methods are `add`, `max`, `min` and `get`. `x` may be traced or plain, and is never
    modified.

    >>> fr.at(np.zeros(3))[[0, 0, 2]].add(1)
    array([2., 0., 1.])
    """

    def __init__(self, x: Any) -> None:
        self._array = x

    def __getitem__(self, index: Any) -> Places:
        return Places(self._array, index)

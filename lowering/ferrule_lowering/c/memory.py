"""Assigns a call's arrays to workspace slots. Arrays with disjoint lifetimes share a slot."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ferrule import dims
from ferrule.dims import Size
from ferrule.polynomials import Symbol
from ferrule_lowering.kernels.extents import capacity
from ferrule_lowering.stablehlo.write.sizes import compute

Range = tuple[Size, Size]


@dataclass(eq=False)
class Buffer:
    #: A C expression for its address.
    text: str
    is_writable: bool = False
    #: Its slot in the workspace, if its memory is laid out before the call.
    slot: int | None = None
    #: A reference count: the number of live values that it holds.
    holders: int = 0
    #: While `pins` is not 0, the slot stays taken even with no holders.
    pins: int = 0
    #: Whether it holds state. Only updates leading to the new state, which can be undone, may write
    #: to it.
    is_state: bool = False


class Slots:
    def __init__(self) -> None:
        #: The sizes in bytes that each slot must hold. Slots that swap share one list.
        self.needs: list[list[Size]] = []
        self._free: list[int] = []

    def new(self, need: Size | None = None) -> int:
        self.needs.append([] if need is None else [need])
        return len(self.needs) - 1

    def take(self, need: Size) -> int:
        """Takes the smallest free slot that fits, or else grows the largest, or else adds one."""

        def typical(slot: int) -> float:
            return max(dims.bounds(each)[0] for each in self.needs[slot])

        if fitting := [slot for slot in self._free if self._holds(slot, need)]:
            slot = min(reversed(fitting), key=typical)
        elif self._free:
            slot = max(self._free, key=typical)
            self.needs[slot][:] = [x for x in self.needs[slot] if not _covers(need, x)] + [need]
        else:
            return self.new(need)
        self._free.remove(slot)
        return slot

    def _holds(self, slot: int, need: Size) -> bool:
        return any(_covers(each, need) for each in self.needs[slot])

    def give_back(self, slot: int) -> None:
        self._free.append(slot)

    def let_swap(self, first: int, second: int) -> None:
        kept, gone = self.needs[first], self.needs[second]
        kept += [need for need in gone if not self._holds(first, need)]
        self.needs = [kept if each is gone else each for each in self.needs]


def _covers(room: Size, need: Size) -> bool:
    return dims.bounds(room - need)[0] >= 0


class _UnboundedError(Exception):
    pass


def upper_bound(size: Size, known: Collection[str], limits: Mapping[str, Size]) -> Size | None:
    """Bounds `size` in terms of the `known` sizes, or returns None. `limits` bounds others."""
    symbols = dims.symbols([size])
    if not (others := [name for name in symbols if name not in known]):
        return size

    def range_of(symbol: Symbol) -> Range:
        if symbol.name in known:
            return (whole := dims.Dim(symbol.name, symbol.least, symbol.greatest)), whole
        if (greatest := limits.get(symbol.name, symbol.greatest)) is None:
            raise _UnboundedError
        return symbol.least, greatest

    try:
        ranges = {name: range_of(symbol) for name, symbol in symbols.items()}
        return compute(size, ranges, lambda n: (n, n), _on_ranges)[1]
    except _UnboundedError:
        return capacity(size, others)


def _on_ranges(function: str, x: Range, y: Range) -> Range:
    if function == "add":
        return x[0] + y[0], x[1] + y[1]
    if function in ("min", "max"):
        extreme = dims.minimum if function == "min" else dims.maximum
        return extreme(x[0], y[0]), extreme(x[1], y[1])
    least_x, least_y = (dims.bounds(each[0])[0] for each in (x, y))
    if function == "multiply" and isinstance(y[0], int) and dims.same(*y):
        low, high = x if y[0] >= 0 else x[::-1]
        return low * y[0], high * y[0]
    if function == "multiply" and min(least_x, least_y) >= 0:
        return x[0] * y[0], x[1] * y[1]
    if function == "floordiv" and least_y > 0 and (least_x >= 0 or dims.same(*y)):
        return x[0] // y[1], x[1] // y[0]
    if function == "mod" and least_y > 0:
        return 0, y[1] - 1
    raise _UnboundedError

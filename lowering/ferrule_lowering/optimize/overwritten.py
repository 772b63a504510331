"""Saves the block of an array that an update may overwrite, and writes it back."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Shape, Size
from ferrule.ir import Equation, Program, Var
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.shape import size_value
from ferrule.ops.slicing import UpdateSlice
from ferrule_lowering.optimize.accesses import Part, Uses
from ferrule_lowering.optimize.integers import INTEGER, Integers


class Cover(NamedTuple):
    """A block of an array, or a set of its rows, that contains all that one update writes."""

    #: The block's start, or a scatter's indices. Each is a size or a value of the update's program.
    places: tuple[Size | Var, ...]
    shape: Shape
    is_scattered: bool = False

    @property
    def operands(self) -> list[Var]:
        return [each for each in self.places if isinstance(each, Var)]

    def _places(self, operands: Sequence[Var]) -> list[Var]:
        given = iter(operands)
        return [next(given) if isinstance(x, Var) else size_value(x) for x in self.places]

    def save(self, x: Var, operands: Sequence[Var]) -> Var:
        """Reads the covered elements of `x`. `operands` take the place of `self.operands`."""
        return (Gather() if self.is_scattered else DynamicSlice(self.shape))(
            x, *self._places(operands)
        )

    def restore(self, x: Var, saved: Var, operands: Sequence[Var]) -> Var:
        """Writes `saved` back. Repeated indices are harmless, as they saved equal elements."""
        write = Scatter("set") if self.is_scattered else DynamicUpdateSlice()
        return write(x, saved, *self._places(operands))


def cover_of(program: Program, update: Equation, before: Var, after: Var) -> Cover:
    """Returns the cover of a write, or of all the writes inside a loop, a branch or a scope."""
    primitive, (_, *others), _, _ = update
    if isinstance(primitive, UpdateSlice):
        return Cover(primitive.starts, others[0].shape)
    if not primitive.programs:
        return Cover(tuple(others[1:]), others[0].shape, isinstance(primitive, Scatter))
    integers, uses = Integers(program), Uses(must_be_inside=False)
    uses.follow_inside(integers, update, update.operands.index(before), after)
    earlier = program.equations[: [id(each) for each in program.equations].index(id(update))]
    known = [
        x for x in (*program.inputs, *(y for e in earlier for y in e.results)) if x.spec == INTEGER
    ]
    outer = dims.symbols([size for x in program.inputs for size in x.shape]).keys()

    def along(whole: Size, *parts: Part | None) -> tuple[Size | Var, Size]:
        first = parts[0] if parts else None
        if first is None or not all(each and dims.same(each, first) for each in parts):
            return 0, whole
        values = (x for x in known if dims.same(integers.of(x), first.start))
        start = first.start if isinstance(first.start, int) else next(values, None)
        size, most = first.size, dims.bounds(first.size)[1]
        if not dims.symbols([size]).keys() <= outer:  # use the size's upper bound
            size = whole if most == math.inf else dims.minimum(int(most), whole)
        return (0, whole) if start is None else (start, size)

    writes = [each.parts for each in uses.accesses if each.is_write]
    places, shape = zip(*map(along, before.shape, *writes), strict=True)
    return Cover(places, shape)

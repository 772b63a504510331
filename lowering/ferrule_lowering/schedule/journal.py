"""Lets an entry point update a bundle's state in place, and a failed call be undone.

One small function saves what the call will overwrite, and another writes that back.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ferrule import dims, dtypes
from ferrule.control.sizes import WithSize
from ferrule.dims import Shape
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks, prune
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.shape import DimensionSize, size_value
from ferrule.ops.slicing import UpdateSlice
from ferrule.spec import Spec
from ferrule.trace.builder import build, inline
from ferrule.trace.scopes import free_names, names_in
from ferrule.transforms.simplify import simplify
from ferrule_lowering import cost
from ferrule_lowering.kernels.extents import capacity
from ferrule_lowering.kernels.packing import pack, unpack
from ferrule_lowering.optimize.accesses import updates
from ferrule_lowering.optimize.overwritten import cover_of
from ferrule_lowering.optimize.ranges import decide_by_ranges, has_counted_loop
from ferrule_lowering.schedule.nested_updates import update_rows_in_place
from ferrule_lowering.size_marks import SizeMark, flattened

#: Copying a smaller array is faster than calling the save and undo functions.
_FEWEST_BYTES = 2**17


class Journal(NamedTuple):
    #: Takes the entry point's inputs, and returns the saved elements and their indices, packed.
    save: Program
    #: Takes the same inputs and the results of `save`, and returns the restored arrays.
    undo: Program


class Updates:
    """Finds the partial writes to a state's large arrays. `inputs` are the state's positions."""

    def __init__(self, program: Program, inputs: range) -> None:
        if has_counted_loop(program):
            program = simplify(decide_by_ranges(program))
        program = update_rows_in_place(program)
        self._bound = {
            x.primitive.binds for x in program.walk() if isinstance(x.primitive, WithSize)
        }
        flat = flattened(program)
        work = (x for x in flat.equations if not isinstance(x.primitive, SizeMark))
        self._program = Program(flat.inputs, tuple(x for x in work if x.results), ())
        self._flat = flat
        found = zip(inputs, flat.outputs, strict=False)
        #: For each input that only has parts replaced, the operations that replace them.
        self.writes = {n: own for n, y in found if (own := self._writes(n, y)) is not None}

    def _writes(self, position: int, y: Var) -> list[Equation] | None:
        x, (y, links) = self._program.inputs[position], updates(self._flat, y)
        found = [self._as_write(*link) for link in reversed(links)]
        if y is not x or x.spec.size * x.dtype.itemsize < _FEWEST_BYTES:
            return None
        places = self._places(found)
        is_known = self._bound.isdisjoint(free_names(places)) and not places.has_effect
        is_known &= all(self._block(each) is not None for each in found)
        # `save` computes the indices a second time, which must cost less than copying the array.
        return found if is_known and cost.work(places) < cost.elements(x) else None

    def _as_write(self, update: Equation, before: Var, after: Var) -> Equation:
        """Models a loop or a branch as one write of a block that covers all the writes inside."""
        if not update.primitive.programs:
            return update
        cover, starts = cover_of(self._flat, update, before, after), list[Var]()
        for place in cover.places:
            starts.append(place if isinstance(place, Var) else Var(Spec((), dtypes.INT64)))
            if not isinstance(place, Var):
                equation = Equation(DimensionSize(place), (), (starts[-1],), update.location)
                self._program = replace(
                    self._program, equations=(equation, *self._program.equations)
                )
        block = Var(Spec(cover.shape, before.dtype))
        return Equation(DynamicUpdateSlice(), (before, block, *starts), (after,), update.location)

    def _places(self, writes: Sequence[Equation]) -> Program:
        indices = dict.fromkeys(index for each in writes for index in each.operands[2:])
        needed, kept = set(indices), []
        for equation in reversed(
            self._program.equations
        ):  # `prune` alone would keep an unneeded loop that has checks
            if not needed.isdisjoint(equation.results):
                needed.update(equation.operands)
                kept.append(equation)
        return prune(Program(self._program.inputs, tuple(reversed(kept)), tuple(indices)))

    def _block(self, write: Equation) -> Shape | None:
        """Returns the shape to save for a write, or None if a data-dependent size is in its start.

        A data-dependent extent is saved at its upper bound.
        """
        whole, update, *_ = write.operands
        if isinstance(write.primitive, Scatter):
            return update.shape
        if isinstance(write.primitive, UpdateSlice) and self._bound & names_in(
            write.primitive.starts
        ):
            return None
        sizes = [capacity(size, self._bound) for size in update.shape]
        pairs = zip(sizes, whole.shape, strict=True)
        return tuple(most if size is None else dims.minimum(size, most) for size, most in pairs)

    def journal(self, positions: Collection[int]) -> Journal:
        writes = [(n, each) for n in positions for each in self.writes[n]]
        places, specs = self._places([each for _, each in writes]), self._program.input_specs

        def saved(*inputs: Var) -> list[Var]:
            indices, blocks = inline(places, inputs), []
            for n, write in writes:
                own = _indices(write, dict(zip(places.outputs, indices, strict=True)))
                is_scatter = isinstance(write.primitive, Scatter)
                read = Gather() if is_scatter else DynamicSlice(self._block(write) or ())
                blocks.append(read(inputs[n], *own))
            return indices + blocks

        parts = build(saved, specs)
        save = build(lambda *inputs: pack(inline(parts, inputs)), specs)

        def undone(*inputs: Var) -> list[Var]:
            arrays, packed = chunks(inputs, len(specs))
            indices, blocks = chunks(unpack(packed, parts.output_specs), len(places.outputs))
            for (n, write), block in zip(writes, blocks, strict=True):
                own = _indices(write, dict(zip(places.outputs, indices, strict=True)))
                is_scatter = isinstance(write.primitive, Scatter)
                replace = Scatter("set") if is_scatter else DynamicUpdateSlice()
                arrays[n] = replace(arrays[n], block, *own)
            return [arrays[n] for n in positions]

        return Journal(simplify(save), simplify(build(undone, specs + save.output_specs)))


def _indices(write: Equation, values: Mapping[Var, Var]) -> list[Var]:
    if isinstance(write.primitive, UpdateSlice):
        return list(map(size_value, write.primitive.starts))
    return [values[index] for index in write.operands[2:]]

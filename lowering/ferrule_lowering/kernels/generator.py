"""Turns a `Program` into kernel code.

Elementwise work and views become recipes, and are computed in the loop of whatever finally stores
them. A value is stored if it would otherwise be computed more than once.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import singledispatch
from itertools import filterfalse
from typing import Any

from ferrule import dims
from ferrule.control.sizes import WithSize
from ferrule.dims import Size
from ferrule.dtypes import DType
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import used_inputs
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.shape import Reshape, Reverse, Transpose
from ferrule_lowering.codegen.indices import Extent, Extents
from ferrule_lowering.kernels.arrays import Array, Memory, Recipe, reads_only_in_step
from ferrule_lowering.kernels.extents import capacity
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.size_marks import flattened

#: Deeper recipes are stored, to limit Python's recursion while one is expanded.
_DEEPEST_RECIPE = 100

Shapes = Callable[[Var], Extents]


@singledispatch
def generate(primitive: Primitive, site: Site, /, *operands: Any) -> Any:
    """Writes the code of one equation, and returns its result or its list of results."""
    raise NotImplementedError(primitive.name)


def can_generate(program: Program) -> bool:
    """Returns whether every operation has a rule, and every value's size an upper bound."""
    equations = list(program.walk())
    bound = {each.primitive.binds for each in equations} - {""}
    sizes = (size for each in equations for x in each.results for size in x.shape) if bound else ()
    return all(map(has_code, equations)) and all(capacity(n, bound) is not None for n in sizes)


def has_code(equation: Equation) -> bool:
    primitive, operands, _, _ = equation
    if isinstance(primitive, Gather):  # it clamps its indices, so no indexed axis may be empty
        indexed = operands[0].shape[: len(operands) - 1]
        return all(dims.bounds(size)[0] > 0 for size in indexed)
    has_rule = generate.dispatch(type(primitive)) is not generate.dispatch(Primitive)
    return has_rule or isinstance(primitive, WithSize)


class Generator:
    """Writes the kernel code of programs, one equation at a time."""

    #: If false, even a gather becomes a recipe instead of being stored.
    stores_values = True

    def __init__(self, frame: Frame, shape_of: Shapes | None = None) -> None:
        self.frame, self.code = frame, frame.code
        #: Gives the shape of the part of a value that one workgroup holds.
        self.shape_of = shape_of or frame.shape
        #: The final destinations of some values, so that they can be computed there directly.
        self.destinations: dict[Var, Memory] = {}
        #: The regions that the enclosing loops update in place.
        self.updated: frozenset[object] = frozenset()
        #: Caches the clamped starts of slices, so that a read and a write of the same slice get the
        #: same index and the write can be in place.
        self.corners: dict[tuple[Array, Extent, Extent], tuple[object, Extent]] = {}

    def copied(self, x: Array, *, dense: bool = False) -> Memory:
        memory = self.frame.allocate(x.shape, x.dtype, dense=dense)
        copy(self.code, x, memory)
        return memory

    def forget_corners_from(self, x: Array) -> None:
        """Drops the cached slice starts that were read from `x`, which is about to change."""
        self.corners = {k: v for k, v in self.corners.items() if not k[0].regions & x.regions}

    def stored(self, x: Array) -> Memory:
        return x if isinstance(x, Memory) else self.copied(x)

    def run(
        self, program: Program, inputs: Sequence[Array], owned: Sequence[Memory] = ()
    ) -> list[Array]:
        """Writes `program` and returns its outputs. It may overwrite the `owned` memory."""
        program = flattened(program)
        pairs = zip(program.inputs, inputs, used_inputs(program), strict=True)
        values = {var: x for var, x, is_used in pairs if is_used}
        reused, writable = _computed_repeatedly(program), set(owned)
        last_use = {var: each for each in program.equations for var in each.operands}
        for var in program.outputs:
            last_use.pop(var, None)
        others, outer = set(self.frame.lent), self.updated
        self.updated = outer.union(*(x.regions for x in owned))
        for equation in program.equations:
            operands = [values[var] for var in equation.operands]
            for var in equation.operands:
                if last_use.get(var) is equation:
                    values.pop(var, None)
            site = Site(self, equation.results, values, writable)
            results = equation.primitive.listed(generate(equation.primitive, site, *operands))
            for var, result in zip(equation.results, results, strict=True):
                must_store = isinstance(result, Recipe) and (
                    var in reused or result.depth > _DEEPEST_RECIPE
                )
                if must_store:
                    copy(self.code, result, result := site.allocate(equation.results.index(var)))
                values[var] = result
            if lent := [region for region in self.frame.lent if region not in others]:
                needed = frozenset().union(*(x.regions for x in values.values()))
                for region in filterfalse(needed.__contains__, lent):
                    self.frame.take_back(region)
        self.updated = outer
        return [values[var] for var in program.outputs]

    def assign(self, targets: Sequence[Memory], values: Sequence[Array]) -> None:
        """Copies `values` to `targets` as a parallel assignment: all reads see the old values."""
        changes = [(t, value) for t, value in zip(targets, values, strict=True) if t is not value]
        overwritten = frozenset().union(*(target.regions for target, _ in changes))
        staged = [
            x if reads_only_in_step(x, target, overwritten) else self.copied(x)
            for target, x in changes
        ]
        for (target, _), value in zip(changes, staged, strict=True):
            copy(self.code, value, target)


class Recipes(Generator):
    """A generator that keeps values as recipes, as the scheduler has chosen what to store."""

    stores_values = False

    def stored(self, x: Array) -> Array:  # type: ignore[override]
        return x


class Site:
    """The context of one equation: what its `generate` rule needs from the enclosing code."""

    def __init__(
        self,
        generator: Generator,
        results: Sequence[Var],
        live: dict[Var, Array],
        writable: set[Memory],
    ) -> None:
        self.generator, self.frame, self.code = generator, generator.frame, generator.code
        self.results = results
        self._live, self._writable = live, writable

    @property
    def shape(self) -> Extents:
        return self.generator.shape_of(self.results[0])

    @property
    def dtype(self) -> DType:
        return self.results[0].dtype

    def extents(self, sizes: Sequence[Size]) -> Extents:
        return tuple(map(self.frame.sizes.extent, sizes))

    def own(self, memory: Memory) -> Memory:
        self._writable.add(memory)
        return memory

    def allocate(self, position: int = 0, *, dense: bool = False) -> Memory:
        """Returns memory for a result: its destination if it has one, or a new allocation."""
        result = self.results[position]
        return self.own(
            self.generator.destinations.get(result)
            or self.frame.allocate(self.generator.shape_of(result), result.dtype, dense=dense)
        )

    def updatable(self, x: Array, others: Sequence[Array] = ()) -> Memory:
        """Returns `x` in writable memory: in place if nothing else will read it, else a copy."""
        self.generator.forget_corners_from(x)
        if x not in self._writable or any(other.regions & x.regions for other in others):
            return self.own(self.generator.copied(x))
        assert isinstance(x, Memory)
        readers = {var: each for var, each in self._live.items() if each.regions & x.regions}
        if not all(self._is_part(each, x) for each in readers.values()):
            return self.own(self.generator.copied(x))
        # Copying the small live views of `x` is cheaper than copying all of `x`.
        self._live.update((var, self.generator.copied(each)) for var, each in readers.items())
        return x

    def _is_part(self, x: Array, whole: Array) -> bool:
        size, room = (math.prod(map(self.code.typical, each.shape)) for each in (x, whole))
        return 2 * size <= room

    def apart(self, x: Any, arrays: Sequence[Array]) -> Any:
        """Returns `x`, copied if it is a small part of one of `arrays`, to free that for writes."""
        is_part = any(x.regions & each.regions and self._is_part(x, each) for each in arrays)
        return self.own(self.generator.copied(x)) if is_part else x


def _computed_repeatedly(program: Program) -> set[Var]:
    """Returns the elementwise results that more than one loop nest would compute."""
    nests: defaultdict[Var, set[object]] = defaultdict(set)
    for position, var in enumerate(program.outputs):
        nests[var].add(position)
    repeated = set()
    for primitive, operands, results, _ in reversed(program.equations):
        if isinstance(primitive, Pointwise) and len(nests[results[0]]) > 1:
            repeated.add(results[0])
        for var in operands:
            if isinstance(primitive, Pointwise | Reshape | Reverse | Transpose):
                nests[var] |= {results[0]} if results[0] in repeated else nests[results[0]]
            else:
                nests[var].add(results)
    return repeated

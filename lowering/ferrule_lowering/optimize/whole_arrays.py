"""Vectorizes a loop of independent steps into operations on whole arrays.

Each operation runs for all steps before the next one starts. Every element sees the same arithmetic
in the same order, so the results are bit-identical.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ferrule import dims, dtypes
from ferrule.control.recompute import Recomputed
from ferrule.control.scan import Scan
from ferrule.control.sizes import WithSize
from ferrule.dims import Size
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import chunks, merge, reach, reached, separate
from ferrule.numpy.formulas import ARITHMETIC, slope_of
from ferrule.ops.base import Batched
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.pointwise import Elementwise, Pointwise
from ferrule.ops.shape import Reverse, move_axis, with_lanes
from ferrule.trace.builder import located
from ferrule.transforms.batch import map_lanes, mapped_as
from ferrule.transforms.simplify import simplify
from ferrule_lowering import cost
from ferrule_lowering.optimize import independence
from ferrule_lowering.optimize.accesses import parts_of
from ferrule_lowering.optimize.independence import Independent
from ferrule_lowering.optimize.integers import INTEGER, Integers
from ferrule_lowering.optimize.predication import both_branches
from ferrule_lowering.optimize.windows import Window
from ferrule_lowering.rules import run_pass

_FEWEST_STEPS = 4
#: A step on fewer elements leaves most of each vector empty.
_NARROW = 16
#: In operations, the costs of an elementary function and of an access by single SIMD lanes.
_FUNCTION, _SCATTERED = 20, 8


def loops_as_arrays(program: Program) -> Program:
    return independence.rewritten(Integers(program), _as_arrays, inside_first=True)


@dataclass(frozen=True)
class MostlyDenseGather(Gather):
    """A gather whose last index derives from a loop counter, and so usually rises by 1."""


class _Value(NamedTuple):
    all_steps: Batched
    #: The value in the first step, if the value is the same in all steps or an integer polynomial.
    first: Var | None = None


def _as_arrays(equation: Equation, outer: Integers) -> Callable[..., Sequence[Var]] | None:
    scan = equation.primitive
    if not isinstance(scan, Scan) or cost.count(scan.length) < _FEWEST_STEPS:
        return None
    if not independence.may_be_independent(scan):
        return None
    if (flat := run_pass(scan.body, both_branches)) is not scan.body:
        scan = replace(scan, body=simplify(flat))
    if not (found := independence.independent(equation._replace(primitive=scan), outer)):
        return None
    steps = _AllSteps(scan.length, found)
    counts = [n in found.counters for n in range(scan.carries)]
    marks = [*counts, *[True] * scan.stacks]
    marks += [False] * (len(scan.body.inputs) - len(marks))
    if not (steps.can_run(found.integers, marks) and _pays(scan, found)):
        return None
    if steps.operations < _SCATTERED * steps.scattered:
        return None

    def whole(*operands: Var) -> list[Var]:
        first, stacks, shared = scan.groups(operands)
        in_order = Reverse((0,)) if scan.reverse else lambda x: x
        stacks = list(map(in_order, stacks))
        lines = independence.counted_lines(scan, found.counters, first)
        arrays, starts = separate(first, counts)
        counted = [
            _Value(Batched(line, True), start) for line, start in zip(lines, starts, strict=True)
        ]
        inputs = merge(map(_shared, arrays), counted, counts)
        inputs += [*(_Value(Batched(x, True)) for x in stacks), *map(_shared, shared)]
        after, rows = chunks(steps.run(found.integers, inputs), scan.carries)
        last = independence.final_counts(scan, found.counters, first)
        final = merge([x.var for x in separate(after, counts)[0]], last, counts)
        return final + [in_order(with_lanes(row, scan.length)) for row in rows]

    return whole


def _shared(x: Var) -> _Value:
    return _Value(Batched(x, False), x)


def _pays(scan: Scan, found: Independent) -> bool:
    """Whether to vectorize. A wide step already uses SIMD, and all steps may overflow cache."""
    work = [each for each in scan.body.walk() if not each.primitive.programs]
    made = (y for each in work for y in each.results if y not in found.versions)
    widest = max(map(cost.elements, made), default=1)
    if widest < _NARROW:
        return True
    largest = max(map(cost.elements, found.versions), default=0)
    has_loop = any(isinstance(each.primitive, Scan) for each in scan.body.walk())
    return not has_loop and widest * cost.count(scan.length) <= largest


class _AllSteps:
    """Batches a loop's body over its steps like `vmap`, but all write to one carried array."""

    def __init__(self, length: Size, found: Independent) -> None:
        self._length, self._versions = length, found.versions
        self._name, self._depth = found.integers.steps[0][0], len(found.integers.steps) - 1
        #: How many accesses go element by element, and how many other operations there are.
        self.scattered = self.operations = 0
        self._flow = partial(reach, follow=self._follows)

    def _follows(self, _: Equation, result: Var) -> bool:
        return result not in self._versions

    def _window(
        self, equation: Equation, integers: Integers, moving: Sequence[bool]
    ) -> Window | None:
        """Returns an access as a `Window`, or None. `moving` marks operands that vary by step."""
        primitive = equation.primitive
        if (
            not isinstance(primitive, Gather | Scatter | DynamicSlice | DynamicUpdateSlice)
            or moving[0]
        ):
            return None
        places = moving[1 + isinstance(primitive, Scatter | DynamicUpdateSlice) :]
        if sum(places) != 1 or not (
            part := parts_of(equation, integers)[axis := places.index(True)]
        ):
            return None
        stride = slope_of(part.start, self._name)
        is_line = stride and dims.same(part.size, 1) and self._is_polynomial(part.start, integers)
        return Window(axis, stride, self._length) if is_line and stride else None

    def _is_polynomial(self, formula: Size, integers: Integers) -> bool:
        numbers = {name: 0 for name, _ in integers.steps}
        return integers.is_fixed(dims.substitute(formula, numbers), self._depth)

    def _is_mostly_dense(
        self, equation: Equation, integers: Integers, moving: Sequence[bool]
    ) -> bool:
        """Whether a gather's last index usually rises by 1 per step.

        Examples are indices that wrap around, are clamped, or have a data-dependent offset.
        """

        def rises(x: Var) -> bool:
            if slope := slope_of(integers.of(x), self._name):
                return slope == 1
            source = integers.sources.get(x)
            is_pointwise = source is not None and isinstance(source.primitive, Pointwise)
            return is_pointwise and any(rises(y) for y in source.operands if y.spec == INTEGER)  # type: ignore[union-attr]

        primitive, operands, results, _ = equation
        is_last = isinstance(primitive, Gather) and not results[0].ndim and not any(moving[:-1])
        return is_last and rises(operands[-1])

    def can_run(self, integers: Integers, marks: Sequence[bool]) -> bool:
        moving = reached(integers.program, marks, self._follows)
        for equation in integers.program.equations:
            primitive, operands, results, _ = equation
            own = [x in moving for x in operands]
            if isinstance(primitive, Scan | WithSize):
                if isinstance(primitive, WithSize) and own[0]:
                    return False
                inner = (
                    primitive.settle(own, self._flow)[0] if isinstance(primitive, Scan) else own[1:]
                )
                if not self.can_run(integers.inside(equation, primitive.body), inner):
                    return False
            elif primitive.programs or (primitive.multiple_results and results):
                return False
            elif any(own) or not self._versions.isdisjoint(results):
                window, is_write = (
                    self._window(equation, integers, own),
                    results and results[0] in self._versions,
                )
                is_dense = window and (abs(window.stride) == 1 or not is_write)
                if (
                    is_write
                    and not is_dense
                    and (not isinstance(primitive, Scatter) or operands[2].ndim)
                ):
                    return False
                is_access = isinstance(primitive, Gather | Scatter | DynamicSlice)
                self.scattered += is_access and not (
                    is_dense or self._is_mostly_dense(equation, integers, own)
                )
                if isinstance(primitive, Elementwise) and dtypes.is_float(operands[0].dtype):
                    self.operations += 1 if primitive.is_exact else _FUNCTION
        return True

    def run(self, integers: Integers, inputs: Sequence[_Value]) -> list[Batched]:
        program = integers.program
        values = dict(zip(program.inputs, inputs, strict=True))
        for equation in program.equations:
            given = [values[x] for x in equation.operands]
            with located(equation.location):
                values.update(
                    zip(equation.results, self._apply(equation, integers, given), strict=True)
                )
        return [values[y].all_steps for y in program.outputs]

    def _apply(self, equation: Equation, integers: Integers, given: list[_Value]) -> list[_Value]:
        primitive, operands, results, _ = equation
        batched = [x.all_steps for x in given]
        window = self._window(equation, integers, [x.mapped for x in batched])
        if isinstance(primitive, Scan):
            found = self._scan(primitive, integers.inside(equation, primitive.body), given)
        elif isinstance(primitive, Recomputed):
            found = self._scope(primitive, integers.inside(equation, primitive.body), given)
        elif not self._versions.isdisjoint(results):
            found = [Batched(self._write(primitive, window, given), False)]
        elif (
            window
            and isinstance(primitive, Gather | DynamicSlice)
            and all(x.first for x in given[1:])
        ):
            places = [x.first for x in given[1:] if x.first]
            found = [Batched(window.read(batched[0].var, results[0].shape, places), True)]
        elif self._is_mostly_dense(equation, integers, [x.mapped for x in batched]):
            places = [with_lanes(x, self._length) for x in batched[1:]]
            found = [Batched(MostlyDenseGather()(batched[0].var, *places), True)]
        else:
            own = tuple(Var(x.spec) for x in operands)
            alone = Program(own, (equation._replace(operands=own),), results)
            found = map_lanes(alone, self._length, batched)
            firsts = [x.first for x in given]
            if primitive in ARITHMETIC and all(firsts) and found[0].mapped:
                return [_Value(found[0], primitive(*firsts))]  # type: ignore[operator]
        return [_Value(x, None if x.mapped else x.var) for x in found]

    def _write(self, primitive: Primitive, window: Window | None, given: Sequence[_Value]) -> Var:
        x, new = given[0].all_steps.var, with_lanes(given[1].all_steps, self._length)
        places = [each.first for each in given[2:] if each.first]
        if window and abs(window.stride) == 1 and len(places) == len(given) - 2:
            return window.write(primitive, x, new, places)
        assert isinstance(primitive, Scatter)
        return primitive(x, new, *(with_lanes(each.all_steps, self._length) for each in given[2:]))

    def _scope(self, scope: Recomputed, inner: Integers, given: Sequence[_Value]) -> list[Batched]:
        marks = self._flow(scope.body, [x.all_steps.mapped for x in given[1:]])
        results = scope.round(
            [given[0].all_steps.var],
            lambda: mapped_as(self.run(inner, given[1:]), marks, self._length),
        )
        return list(map(Batched, results, marks))

    def _scan(self, scan: Scan, inner: Integers, given: Sequence[_Value]) -> list[Batched]:
        before, after = scan.settle([x.all_steps.mapped for x in given], self._flow)
        carries, stacks, _ = scan.groups([x.all_steps for x in given])

        def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            own = [
                _Value(Batched(x, True)) if flag else _shared(x)
                for x, flag in zip(state + rows, before, strict=False)
            ]
            outputs = mapped_as(self.run(inner, [*own, *given[len(own) :]]), after, self._length)
            return outputs[: scan.carries], outputs[scan.carries :]

        first = mapped_as(carries, before[: scan.carries], self._length)
        final, results = scan.loop(
            step, first, [move_axis(x.var, 0, 1) if x.mapped else x.var for x in stacks]
        )
        flags = zip(results, after[scan.carries :], strict=True)
        return list(
            map(Batched, final + [move_axis(y, 1, 0) if flag else y for y, flag in flags], after)
        )

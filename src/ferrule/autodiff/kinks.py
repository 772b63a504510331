"""Corrects the higher derivatives of a smooth function of a length, where that length is 0.

A "length" is the result of `abs`, `norm`, `hypot` or `std`. Its derivatives at 0 are defined as 0,
so the chain rule would wrongly give `n * n` or `cos(n)` a second derivative of 0. This pass adds
the missing terms. Their value and first derivative are 0, so the pass runs only under two or more
derivatives.
"""

import functools
from collections.abc import Sequence
from itertools import compress

from ferrule import dtypes
from ferrule.autodiff.lengths import Length, Lengths, is_kink
from ferrule.autodiff.odd_parts import Odd, Series, Value, moved, summed
from ferrule.control.loop import Loop
from ferrule.control.recompute import Recomputed
from ferrule.control.switch import Switch, choose
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks, prune, reached
from ferrule.ops.dot import DotGeneral
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather, Scatter, gather_along
from ferrule.ops.pointwise import Pointwise, Select, add, convert, multiply, select
from ferrule.ops.reduce import Reduce
from ferrule.ops.running import Running
from ferrule.ops.shape import (
    Broadcast,
    Iota,
    Reshape,
    Reverse,
    Transpose,
    full,
    reshape,
    size_value,
)
from ferrule.ops.slicing import Concatenate, Pad, Slice, UpdateSlice
from ferrule.ops.sorting import Argsort, Sort
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build, located
from ferrule.transforms.jvp import carries_tangent
from ferrule.transforms.simplify import simplify

_MOVES = Broadcast | Concatenate | Pad | Reshape | Reverse | Slice | Transpose | UpdateSlice


def with_smooth_squares(program: Program, varying: Sequence[bool], order: int) -> Program:
    """Returns an equal program whose derivatives up to `order` are correct where a length is 0."""
    if order < 2 or not _has_lengths(simple := simplify(program)):
        return program
    series = Series(order)

    def smoothed(*inputs: Var) -> list[Var]:
        live = reached(simple, varying, carries_tangent)
        return [x.even for x in _Expansion(series).run(simple, list(map(Value, inputs)), live)]

    result = prune(build(smoothed, program.input_specs))
    is_changed = _effects(result) > _effects(simple) or any(
        not series.corrected.isdisjoint(equation.results) for equation in result.walk()
    )
    return result if is_changed else program


def _has_lengths(program: Program) -> bool:
    nested = (each for equation in program.equations for each in equation.primitive.programs)
    return bool(Lengths(program).found) or any(map(_has_lengths, nested))


def _effects(program: Program) -> int:
    return sum(equation.primitive.has_effect for equation in program.walk())


def _marks(values: Sequence[Value]) -> list[bool]:
    return [x.odd is not None for x in values]


def _packed(values: Sequence[Value], marks: Sequence[bool]) -> list[Var]:
    """Flattens values to their even parts, followed by the odd parts' arrays where marked."""
    odds = (array for x in compress(values, marks) for array in x.odd_arrays())
    return [*(x.even for x in values), *odds]


def _unpacked(arrays: Sequence[Var], marks: Sequence[bool]) -> list[Value]:
    odds = iter(arrays[len(marks) :])
    return [
        Value(even, Odd(next(odds), next(odds), next(odds)) if mark else None)
        for even, mark in zip(arrays, marks, strict=False)
    ]


class _Expansion:
    """Appends programs to the trace, computing each value's odd part alongside the value."""

    def __init__(self, series: Series) -> None:
        self.series = series
        #: The next unused label. Loops carry it, because each step creates new lengths.
        self.next_label = full((), 1, dtypes.INT32)

    def run(
        self, program: Program, inputs: Sequence[Value], live: set[Var] | None = None
    ) -> list[Value]:
        """Appends `program`. Lengths outside `live` are constant here, and are not expanded."""
        values, lengths = dict(zip(program.inputs, inputs, strict=True)), Lengths(program)
        for equation in program.equations:
            with located(equation.location):
                results = self._apply(equation, [values[var] for var in equation.operands])
                for var, result in zip(equation.results, results, strict=True):
                    if var in lengths.found and (live is None or var in live):
                        result = self._start(result, self._square(lengths.found[var], values))
                    # A flattened length was already expanded by an inner derivative.
                    values[var] = Value(result.even) if lengths.is_flattened(var) else result
        return [values[var] for var in program.outputs]

    def _square(self, length: Length, values: dict[Var, Value]) -> Var:
        if length.square:
            return values[length.square].even
        squares = (self.series.pointwise(multiply, values[x], values[x]) for x in length.legs)
        return functools.reduce(add, (x.even for x in squares))

    def _start(self, length: Value, square: Var) -> Value:
        """Starts an expansion: where `length` is 0, its even part is 0 and its odd factor is 1."""
        shape, size = square.shape, square.spec.size
        numbers = convert(reshape(Iota(size)(), shape), dtypes.INT32)
        labels = add(numbers, Broadcast(shape, ())(self.next_label))
        self.next_label = add(self.next_label, convert(size_value(size), dtypes.INT32))
        own = Value(full(shape, 0, square.dtype), Odd(full(shape, 1, square.dtype), square, labels))
        even, odd = moved(functools.partial(select, is_kink(length.even)), [own, length])
        return Value(even, odd and odd._replace(is_polynomial=True))

    def _apply(self, equation: Equation, operands: list[Value]) -> list[Value]:
        primitive, evens = equation.primitive, [x.even for x in operands]
        if any(_marks(operands)) or any(map(_has_lengths, primitive.programs)):
            match primitive:
                case Loop():
                    return self._loop(primitive, operands)
                case Switch():
                    return self._switch(primitive, operands)
                case Recomputed():
                    return self._recomputed(primitive, operands)
        is_smooth = any(carries_tangent(equation, var) for var in equation.results)
        if is_smooth and any(_marks(operands)) and (result := self._operation(equation, operands)):
            return [result]
        return list(map(Value, bind(primitive, *evens)))

    def _operation(self, equation: Equation, operands: list[Value]) -> Value | None:
        """Applies an operation to both parts. Returns None if it has no rule for odd parts."""
        primitive, evens = equation.primitive, [x.even for x in operands]
        if isinstance(primitive, _MOVES):
            return moved(primitive, operands)
        match primitive:
            case Select():
                return moved(functools.partial(primitive, evens[0]), operands[1:])
            case Gather() | DynamicSlice():
                return moved(lambda x: primitive(x, *evens[1:]), operands[:1])
            case Scatter(kind="set") | DynamicUpdateSlice():
                return moved(lambda x, updates: primitive(x, updates, *evens[2:]), operands[:2])
            case Scatter(kind="add"):
                return self._scatter_add(primitive, operands[0], operands[1], evens[2:])
            case Sort():
                order = Argsort(primitive.axis)(evens[0])
                return moved(lambda x: gather_along(x, order, primitive.axis), operands)
            case Reduce(kind="sum") | Running(kind="sum"):
                return summed(primitive, primitive, *operands)
            case Reduce(kind="prod"):
                return self.series.reduced_product(primitive, *operands)
            case DotGeneral():
                return self.series.dot(primitive, *operands)
            case Pointwise() if primitive == multiply:
                return self.series.product(*operands)
            case Pointwise():
                return self.series.pointwise(primitive, *operands)
        return None

    def _scatter_add(self, scatter: Scatter, x: Value, updates: Value, places: list[Var]) -> Value:
        def placed(terms: Var) -> Var:
            return scatter(full(x.even.shape, 0, terms.dtype), terms, *places)

        total = self.series.pointwise(add, x, summed(placed, placed, updates))
        return Value(scatter(x.even, updates.even, *places), total.odd)

    def _flow(self, program: Program, marks: Sequence[bool]) -> list[bool]:
        """Returns a mask of the outputs that have an odd part, given the inputs that have one."""
        found: list[bool] = []

        def trial(*inputs: Var) -> list[Var]:
            found.extend(_marks(_Expansion(self.series).run(program, _unpacked(inputs, marks))))
            return []

        odds: list[Spec] = [spec for x in compress(program.inputs, marks) for spec in Odd.specs(x)]
        build(trial, program.input_specs + odds)
        return found

    def _nested(
        self, program: Program, inputs: Sequence[Value], marks: Sequence[bool], label: Var
    ) -> list[Var]:
        """Appends a nested program. Returns its packed outputs, followed by the next label."""
        self.next_label = label
        return [*_packed(self.run(program, inputs), marks), self.next_label]

    def _switch(self, switch: Switch, operands: list[Value]) -> list[Value]:
        marks = switch.reach(_marks(operands), self._flow)
        branches = [
            functools.partial(self._nested, branch, operands[1:], marks, self.next_label)
            for branch in switch.branches
        ]
        *results, self.next_label = choose(operands[0].even, branches)
        return _unpacked(results, marks)

    def _recomputed(self, call: Recomputed, operands: list[Value]) -> list[Value]:
        marks, (controls, inputs) = (
            call.reach(_marks(operands), self._flow),
            chunks(operands, call.controls),
        )
        body = functools.partial(self._nested, call.body, inputs, marks, self.next_label)
        *results, self.next_label = call.round([x.even for x in controls], body)
        return _unpacked(results, marks)

    def _loop(self, loop: Loop, operands: list[Value]) -> list[Value]:
        before, after = loop.settle(_marks(operands), self._flow)
        carried, stacked, _ = loop.groups(before)
        carries, stacks, shared = loop.groups(operands)
        given = after[loop.carries :]

        def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            self.next_label = state[-1]
            inputs = _unpacked(state, carried) + _unpacked(rows, stacked) + shared
            new, outputs = chunks(self.run(loop.body, inputs), loop.carries)
            return [*_packed(new, carried), self.next_label], _packed(outputs, given)

        first = [*_packed(carries, carried), self.next_label]
        (*final, self.next_label), results = loop.loop(step, first, _packed(stacks, stacked))
        return _unpacked(final, carried) + _unpacked(results, given)

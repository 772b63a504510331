"""Writes the statements of one C function, and tracks which buffer holds each value."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any, NamedTuple

from ferrule.control.foreign import CKernel
from ferrule.control.loop import Loop
from ferrule.dims import Size
from ferrule.errors import UnsupportedError
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ops.shape import Reshape
from ferrule_lowering.barriers import Barrier, JointBarrier
from ferrule_lowering.c.kernels import Executable
from ferrule_lowering.c.memory import Buffer, Slots, upper_bound
from ferrule_lowering.c.syntax import Names, size_text
from ferrule_lowering.iree.updates import ties
from ferrule_lowering.size_marks import flattened

#: Operations whose results share their operands' buffers.
ALIASES = Reshape | Barrier | JointBarrier


@dataclass
class Unit:
    """The definitions that all functions for one CPU level share."""

    #: The prefix of every C name that the unit defines.
    prefix: str
    executable: Executable
    constants: dict[str, Constant] = field(default_factory=dict)
    foreign: dict[str, CKernel] = field(default_factory=dict)
    launches: dict[Hashable, Any] = field(default_factory=dict)


class Step(NamedTuple):
    """An equation, as `write` sees it."""

    equation: Equation
    operands: Sequence[Buffer]
    #: The positions of the operands that nothing reads afterwards.
    dying: Sequence[int]
    #: The preferred buffer for each result, if any.
    wanted: Sequence[Buffer | None]


@singledispatch
def write(primitive: Primitive, writer: Writer, step: Step) -> Sequence[Buffer]:
    raise UnsupportedError(
        f"to_c: {primitive.name} has no form in C", location=step.equation.location
    )


def bytes_of(x: Var) -> Size:
    return x.spec.size * x.dtype.itemsize


class Writer:
    def __init__(self, unit: Unit, sizes: Mapping[str, str]) -> None:
        """`sizes` maps each `Dim` of the arguments to its C variable."""
        self.unit, self.slots, self.lines = unit, Slots(), list[str]()
        self.given, self.sizes = dict(sizes), dict(sizes)
        #: Upper bounds, in terms of the `given` sizes, of some sizes that the function binds.
        self.limits: dict[str, Size] = {}
        #: The number of arrays that are allocated during the call, as their sizes have no bound.
        self.unbounded = 0
        self.names, self._depth = Names(sizes.values()), 0

    def line(self, text: str) -> None:
        self.lines.append("  " * self._depth + text)

    @contextmanager
    def block(self, opening: str) -> Iterator[None]:
        outer = self.sizes, self.limits
        self.line(f"{opening} {{")
        self._depth += 1
        yield
        self._depth -= 1
        self.line("}")
        self.sizes, self.limits = outer

    def size(self, size: Size) -> str:
        return size_text(size, self.sizes)

    def bind_size(self, name: str, value: str) -> None:
        self.sizes = {**self.sizes, name: (variable := self.names.new("length"))}
        self.line(f"const int64_t {variable} = {value};")
        self.line(f"(void){variable};")

    def allocate(self, need: Size) -> Buffer:
        if (most := upper_bound(need, self.given, self.limits)) is not None:
            slot = self.slots.take(most)
            return Buffer(f"memory[{slot}]", True, slot)
        self.unbounded += 1
        text = f"memory[{self.slots.new()}]"
        self.line(f"if (!({text} = ferrule_take(model, {self.size(need)}))) goto failed;")
        return Buffer(text, True)

    def new(self, y: Var, wanted: Buffer | None = None) -> Buffer:
        return wanted if wanted and not wanted.holders else self.allocate(bytes_of(y))

    def copy(self, target: Buffer, source: Buffer, x: Var) -> Buffer:
        self.line(f"ferrule_copy({target.text}, {source.text}, {self.size(bytes_of(x))});")
        return target

    def updatable(self, step: Step, operand: int, result: int) -> Buffer:
        """Returns the operand's buffer if it may be overwritten, and otherwise a copy."""
        x, own, wanted = (
            step.equation.operands[operand],
            step.operands[operand],
            step.wanted[result],
        )
        is_last = operand in step.dying and own.holders == 1 == step.operands.count(own)
        if is_last and own.is_writable and (own is wanted or not own.is_state):
            return own
        return self.copy(self.new(x, wanted), own, x)

    def hold(self, buffers: Sequence[Buffer]) -> list[Buffer]:
        for each in buffers:
            each.holders += 1
        return list(buffers)

    def release(self, buffers: Sequence[Buffer]) -> None:
        for each in buffers:
            each.holders -= 1
            if not (each.holders or each.pins or each.slot is None):
                self.slots.give_back(each.slot)

    @contextmanager
    def pinned(self, buffers: Sequence[Buffer]) -> Iterator[None]:
        for each in buffers:
            each.pins += 1
        yield
        for each in buffers:
            each.pins -= 1

    def assign(
        self, targets: Sequence[Buffer], values: Sequence[Buffer], types: Sequence[Var]
    ) -> None:
        """Assigns `values` to `targets` in parallel, and releases the values.

        A value that alone holds its slot is swapped with the target's slot instead of copied.
        """
        values = list(values)
        for n, (value, x) in enumerate(zip(values, types, strict=True)):
            if value is not targets[n] and value in targets:
                (values[n],) = self.hold([self.copy(self.new(x), value, x)])
                self.release([value])
        for target, value, x in zip(targets, values, types, strict=True):
            is_alone = value.holders == 1 and not value.pins
            if target.slot is not None and value.slot is not None and is_alone:
                self.slots.let_swap(target.slot, value.slot)
                self.line(f"ferrule_swap(&{target.text}, &{value.text});")
            elif value is not target:
                self.copy(target, value, x)
            self.release([value])

    def program(
        self, program: Program, inputs: Sequence[Buffer], wanted: Sequence[Buffer | None] = ()
    ) -> list[Buffer]:
        """Writes `program`, and returns its output buffers, which the caller must release."""
        program = flattened(program)
        places, values = _places(program, wanted), dict(zip(program.inputs, inputs, strict=True))
        unread = Counter(x for each in program.equations for x in each.operands)
        unread.update(program.outputs)
        self.hold(inputs)
        self.release([values[x] for x in program.inputs if not unread[x]])
        for equation in program.equations:
            primitive, operands, results, _ = equation
            unread.subtract(operands)
            dying = [n for n, x in enumerate(operands) if not unread[x]]
            step = Step(equation, [values[x] for x in operands], dying, [*map(places.get, results)])
            values.update(zip(results, self.hold(write(primitive, self, step)), strict=True))
            self.release([values[x] for x in dict.fromkeys(operands + results) if not unread[x]])
        outputs = self.hold([values[y] for y in program.outputs])
        self.release([values[y] for y in dict.fromkeys(program.outputs)])
        return outputs


def _earlier_forms(equation: Equation, through_loops: bool) -> dict[int, int]:
    """Maps each result that can reuse an operand's buffer to the position of that operand."""
    primitive = equation.primitive
    if isinstance(primitive, ALIASES):
        return {n: n for n in range(len(equation.results))}
    if isinstance(primitive, Loop) and through_loops:
        return {n: n for n in range(primitive.carries)}
    return ties(primitive)


def _places(program: Program, wanted: Sequence[Buffer | None]) -> dict[Var, Buffer]:
    """Propagates each output's wanted buffer back to the values that become it in place.

    Only state buffers propagate through a loop, since other carries are better swapped.
    """
    pairs = list(zip(program.outputs, wanted, strict=False))
    places = {y: each for y, each in reversed(pairs) if each}
    for equation in reversed(program.equations):
        for n, y in enumerate(equation.results):
            if (place := places.get(y)) and n in (
                forms := _earlier_forms(equation, place.is_state)
            ):
                places.setdefault(equation.operands[forms[n]], place)
    return places


def is_updated_form(program: Program, output: int, position: int) -> bool:
    """Returns whether an output derives from input `position` by in-place updates alone."""
    program, mark = flattened(program), Buffer("", is_state=True)
    return program.inputs[position] in _places(program, [*[None] * output, mark])

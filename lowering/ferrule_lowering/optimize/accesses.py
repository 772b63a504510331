"""Follows an array through its updates in place, and lists the parts that are read and written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ferrule import dims
from ferrule.control.loop import Loop
from ferrule.control.recompute import Recomputed
from ferrule.control.switch import Switch
from ferrule.dims import Size
from ferrule.ir import Equation, Program, Var
from ferrule.numpy.formulas import slope_of
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.shape import Broadcast
from ferrule.ops.slicing import Slice, UpdateSlice, span
from ferrule_lowering.optimize.integers import Integers

WRITES = Scatter | UpdateSlice | DynamicUpdateSlice


def updated_operand(equation: Equation, result: int) -> int | None:
    """Returns the position of the operand that a result is a partial update of, or None."""
    primitive, operands, _, _ = equation
    if isinstance(primitive, WRITES):
        return 0
    if not isinstance(primitive, Loop | Switch | Recomputed):
        return None
    if isinstance(primitive, Loop) and result >= primitive.carries:
        return None
    found = {origin(each, each.outputs[result]) for each in primitive.programs}
    position = found.pop()
    if found or position is None or (isinstance(primitive, Loop) and position != result):
        return None
    return position + len(operands) - len(primitive.programs[0].inputs)


def updates(program: Program, y: Var) -> tuple[Var, list[tuple[Equation, Var, Var]]]:
    """Returns the array that `y` started as, and each update with the array before and after."""
    found = []
    for equation in reversed(program.equations):
        if y in equation.results:
            if (operand := updated_operand(equation, equation.results.index(y))) is None:
                break
            found.append((equation, equation.operands[operand], y))
            y = equation.operands[operand]
    return y, found[::-1]


def origin(program: Program, y: Var) -> int | None:
    """Returns the position of the input that `y` is, perhaps partly updated, or None."""
    first = updates(program, y)[0]
    return program.inputs.index(first) if first in program.inputs else None


class Part(NamedTuple):
    """A range of indices along one axis."""

    start: Size
    size: Size


class Access(NamedTuple):
    is_write: bool
    #: One part per axis. None means that any index of the axis may be accessed.
    parts: tuple[Part | None, ...]
    integers: Integers


def parts_of(
    equation: Equation, integers: Integers, must_be_inside: bool = True
) -> tuple[Part | None, ...]:
    """Returns the part of each axis of its first operand that an equation accesses.

    An index that may be out of range may be clamped, so with `must_be_inside` its part is None.
    """
    primitive, (x, *others), results, _ = equation

    def unspread(index: Var) -> Var:
        while (source := integers.sources.get(index)) and isinstance(source.primitive, Broadcast):
            index = source.operands[0]
        return index

    found: Sequence[Part | None] = ()
    match primitive:
        case Gather() | Scatter():
            indices = map(unspread, others[isinstance(primitive, Scatter) :])
            found = [None if index.ndim else Part(integers.of(index), 1) for index in indices]
        case Slice(starts, sizes, steps):
            found = list(map(Part, starts, map(span, sizes, steps)))
        case UpdateSlice(starts):
            found = list(map(Part, starts, others[0].shape))
        case DynamicSlice():
            found = list(map(Part, map(integers.of, others), results[0].shape))
        case DynamicUpdateSlice():
            found = list(map(Part, map(integers.of, others[1:]), others[0].shape))

    def if_inside(part: Part | None, whole: Size) -> Part | None:
        part = part and Part(*map(integers.size, part))
        if part is None or not must_be_inside:
            return part
        if not integers.is_at_most(0, part.start):
            return None
        return (
            part
            if integers.is_at_most(part.start + integers.most(part.size), integers.size(whole))
            else None
        )

    return *map(if_inside, found, x.shape), *[None] * (x.ndim - len(found))


@dataclass
class Uses:
    """Collects the accesses to all versions of one array, including in nested programs."""

    #: If false, parts are reported as the program gives them, before any clamping.
    must_be_inside: bool = True
    accesses: list[Access] = field(default_factory=list)
    versions: set[Var] = field(default_factory=set)

    def follow(self, integers: Integers, x: Var, y: Var | None) -> None:
        """Records the accesses from input `x` to output `y`, which is None if not returned."""
        program = integers.program
        links = {id(each): after for each, _, after in updates(program, y)[1]} if y else {}
        versions = {x, *links.values()}
        self.versions |= versions
        whole = Access(False, (None,) * x.ndim, integers)
        if sum(each in versions for each in program.outputs) > (y is not None):
            self.accesses.append(whole)
        for equation in program.equations:
            after = links.get(id(equation))
            for position in (n for n, each in enumerate(equation.operands) if each in versions):
                if equation.primitive.programs:
                    self.follow_inside(integers, equation, position, after)
                elif position or (isinstance(equation.primitive, WRITES) and after is None):
                    self.accesses.append(whole)
                else:
                    self.accesses.append(
                        Access(
                            bool(after), parts_of(equation, integers, self.must_be_inside), integers
                        )
                    )

    def follow_inside(
        self, integers: Integers, equation: Equation, position: int, after: Var | None
    ) -> None:
        primitive, operands, results, _ = equation
        result = None if after is None else results.index(after)
        if result is not None and updated_operand(equation, result) != position:
            result = None
        is_row = isinstance(primitive, Loop) and position < primitive.carries + primitive.stacks
        if not isinstance(primitive, Loop | Switch | Recomputed) or (is_row and result is None):
            self.accesses.append(Access(False, (None,) * operands[position].ndim, integers))
            return
        for program in primitive.programs:
            x = program.inputs[position - len(operands)]
            y = None if result is None else program.outputs[result]
            self.follow(integers.inside(equation, program), x, y)


def never_meet(first: Access, second: Access, depth: int) -> bool:
    """Whether the accesses never overlap between different steps of the loop at this `depth`."""
    return any(
        a
        and b
        and (_move_together(first, a, second, b, depth) or _are_apart(first, a, second, b, depth))
        for a, b in zip(first.parts, second.parts, strict=True)
    )


def _ends(access: Access, part: Part, depth: int) -> tuple[Size, Size] | None:
    """Returns the half-open range that a part covers over all the loops at `depth` or deeper."""
    integers = access.integers
    low = integers.greatest(-part.start, depth)
    high = integers.greatest(part.start + integers.most(part.size), depth)
    return None if low is None or high is None else (-low, high)


def _move_together(first: Access, a: Part, second: Access, b: Part, depth: int) -> bool:
    """Whether both parts lie in a window that moves by at least its own width at each step."""
    integers, these, those = first.integers, _ends(first, a, depth + 1), _ends(second, b, depth + 1)
    if these is None or those is None:
        return False
    name = integers.steps[-1 - depth][0]
    slope, *others = {slope_of(end, name) for end in (*these, *those)}
    is_fixed = (integers.is_fixed(dims.substitute(x, {name: 0}), depth) for x in (*these, *those))
    if others or not slope or not all(is_fixed):
        return False
    widths = these[1] - those[0], those[1] - these[0]
    return all(integers.is_at_most(width, abs(slope)) for width in widths)


def _are_apart(first: Access, a: Part, second: Access, b: Part, depth: int) -> bool:
    integers, these, those = first.integers, _ends(first, a, depth), _ends(second, b, depth)
    if (
        these is None
        or those is None
        or not all(integers.is_fixed(x, depth) for x in (*these, *those))
    ):
        return False
    return integers.is_at_most(these[1], those[0]) or integers.is_at_most(those[1], these[0])

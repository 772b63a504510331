"""Reads loops. A counted loop becomes a scan, whose derivatives take linear time and memory."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ferrule import dims
from ferrule.control.scan import Scan
from ferrule.control.while_loop import loop_while
from ferrule.dims import Size
from ferrule.errors import UnsupportedError
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ir.dataflow import chunks, merge, separate, sources_of
from ferrule.ops.elementwise import less
from ferrule.ops.indexing import Gather, Scatter
from ferrule.trace.builder import bind, build_open, inline
from ferrule_lowering.stablehlo.read.operations import Operation, Region
from ferrule_lowering.stablehlo.read.reader import Reader, reads
from ferrule_lowering.stablehlo.read.sizes import Sizes

#: The symbolic index of a step, from 0.
_STEP = dims.run_time_size("step") - 1


class Closure(NamedTuple):
    """A program that takes a loop's carries, followed by the outer values that it captures."""

    program: Program
    captured: list[Var]

    def __call__(self, carries: Sequence[Var]) -> list[Var]:
        return inline(self.program, [*carries, *self.captured])

    def sources(self) -> dict[Var, Equation]:
        return sources_of(self.program.equations)

    def outer(self) -> dict[Var, Var]:
        first = len(self.program.inputs) - len(self.captured)
        return dict(zip(self.program.inputs[first:], self.captured, strict=True))

    def stacks(self) -> dict[Var, Var]:
        """Maps each loop-invariant array to its value outside the loop."""
        constants = (
            each for each in self.program.equations if isinstance(each.primitive, Constant)
        )
        return self.outer() | {each.results[0]: bind(each.primitive)[0] for each in constants}

    def sizes(self, counter: int, value: Size | None) -> Sizes:
        given = {inner: Sizes().scalar(outer) for inner, outer in self.outer().items()}
        return Sizes({**given, self.program.inputs[counter]: value}, self.sources().get)


@reads("while")
def _while(reader: Reader, operation: Operation, *operands: Var) -> list[Var]:
    test, step = operation.regions
    if not all(isinstance(operand, Var) for operand in operands):
        raise UnsupportedError("Ferrule lacks a loop that carries a tuple")
    if len(test.operations) == 1 and test.operations[0].operands == test.arguments[:1]:
        return loop_while(partial(reader.region, step), operands)
    fixed = [a is b for a, b in zip(step.arguments, step.operations[-1].operands, strict=True)]
    first, unchanged = separate(operands, fixed)

    def closure(region: Region, dropped: Sequence[bool]) -> Closure:
        def function(*carries: Var) -> list[Var]:
            return separate(reader.region(region, merge(carries, unchanged, fixed)), dropped)[0]

        return Closure(*build_open(function, [carry.spec for carry in first]))

    condition, body = closure(test, [False]), closure(step, fixed)

    def tested(carries: Sequence[Var]) -> list[Var]:
        return [*condition(carries), *carries]

    final = _as_scan(reader, condition, body, first)
    if final is None:
        final = loop_while(lambda state: tested(body(state[1:])), tested(first))[1:]
    return merge(final, unchanged, fixed)


def _as_scan(
    reader: Reader, condition: Closure, body: Closure, first: list[Var]
) -> list[Var] | None:
    """Reads a loop as a scan if its counter goes up by 1 to a known size, or returns None."""
    test, carries = condition.sources().get(condition.program.outputs[0]), condition.program.inputs
    if not test or test.primitive is not less or test.operands[0] not in carries[: len(first)]:
        return None
    counter = carries.index(test.operands[0])
    start = Sizes().scalar(first[counter])
    limit = condition.sizes(counter, None).scalar(test.operands[1])
    if start is None or limit is None or condition.program.has_effect:
        return None
    length = reader.clamped(limit - start)
    sizes = body.sizes(counter, start + _STEP)
    if not dims.same(sizes.scalar(body.program.outputs[counter]), start + _STEP + 1):
        return None
    rows: dict[Size | None, bool] = {}
    for reverse, row in ((True, length - 1 - _STEP), (False, _STEP)):
        rows[row] = rows[dims.minimum(dims.maximum(row, 0), length - 1)] = reverse
    accesses = {
        equation: rows[row]
        for equation in _row_accesses(body, len(first), length)
        if (row := sizes.scalar(equation.operands[-1])) in rows
    }
    reverse = next(iter(accesses.values()), False)
    in_order = [equation for equation in accesses if accesses[equation] == reverse]
    return _with_stacks(body, first, in_order, length, reverse)


def _row_accesses(body: Closure, carries: int, length: Size) -> list[Equation]:
    """Finds row reads of loop invariants, and row writes to carries that have no other use."""
    program, outer = body.program, body.stacks()
    uses = Counter([*program.outputs, *(x for each in program.equations for x in each.operands)])
    passed = set(zip(program.inputs[:carries], program.outputs, strict=True))

    def is_access(equation: Equation) -> bool:
        primitive, operands, results, _ = equation
        if primitive == Gather():
            return len(operands) == 2 and operands[0] in outer
        is_write = primitive == Scatter("set") and len(operands) == 3
        return (
            is_write
            and (operands[0], results[0]) in passed
            and uses[operands[0]] + uses[results[0]] == 2
        )

    accesses = filter(is_access, program.equations)
    return [each for each in accesses if dims.same(each.operands[0].shape[0], length)]


def _with_stacks(
    body: Closure, first: list[Var], accesses: list[Equation], length: Size, reverse: bool
) -> list[Var]:
    program, outer, gone = body.program, body.stacks(), set(accesses)
    reads, writes = separate(accesses, [each.primitive != Gather() for each in accesses])
    written = {write.operands[0]: write.operands[1] for write in writes}
    carries = program.inputs[: len(first)]
    is_stack = [carry in written for carry in carries]
    kept, stacks = separate(carries, is_stack)
    step = Program(
        (*kept, *(read.results[0] for read in reads), *body.outer()),
        tuple(equation for equation in program.equations if equation not in gone),
        (*separate(program.outputs, is_stack)[0], *(written[stack] for stack in stacks)),
    )
    operands = [*separate(first, is_stack)[0], *(outer[read.operands[0]] for read in reads)]
    results = bind(Scan(step, len(kept), len(reads), length, reverse), *operands, *body.captured)
    final, filled = chunks(results, len(kept))
    return merge(final, filled, is_stack)

"""Keeps IREE from writing to the caller's memory, unless it was donated and is safe to write."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from ferrule.dtypes import NumPyArray
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import reached, sources_of, used_inputs
from ferrule.ops.base import Operation
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.shape import Reshape
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build, inline
from ferrule_lowering.barriers import Copy
from ferrule_lowering.iree.fence import Fence
from ferrule_lowering.iree.host_control import without_scopes
from ferrule_lowering.iree.host_loops import consumed
from ferrule_lowering.iree.host_values import KeepAlive
from ferrule_lowering.iree.kernel_calls import KernelCall, gives_new_arrays
from ferrule_lowering.iree.signless import as_signless, restored
from ferrule_lowering.iree.updates import ties
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit


class Reuse(NamedTuple):
    """Which outputs take the memory of which donated inputs. Nothing else shares that memory."""

    #: Maps an input to the output that IREE is told to write into its memory.
    tied: dict[int, int]
    #: Maps an input to the output that is its updated value. IREE updates these in place by itself.
    updated: dict[int, int]


@dataclass(frozen=True)
class Consume(Operation):
    """Marks an argument as donated. IREE otherwise copies one that is read before its updates."""

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x


@emit.register
def _consume(primitive: Consume, writer: Writer, x: Value) -> Value:
    return restored(writer, consumed(writer, as_signless(writer, x)), x.spec.dtype)


def _written_over_donated(program: Program, donated: Collection[int]) -> Program:
    """Makes the last kernel that reads a donated array write an output over it, if it can."""
    equations, outputs = list(program.equations), set(program.outputs)
    #: The base array of each reshape, and the positions of each base array's readers.
    shown: dict[Var, Var] = {}
    readers = defaultdict(list)
    for place, (primitive, operands, results, _) in enumerate(equations):
        for x in operands:
            if isinstance(primitive, Reshape):
                shown[results[0]] = shown.get(x, x)
            else:
                readers[shown.get(x, x)].append(place)
    returned = {shown.get(y, y) for y in outputs}

    def only_reads(equation: Equation, x: Var) -> bool:
        written = (shown.get(each, each) for each in _overwritten(equation).values())
        return gives_new_arrays(equation.primitive) and x not in written

    for x in (program.inputs[position] for position in donated):
        places = readers[x]
        if x in returned or not places or not all(only_reads(equations[n], x) for n in places):
            continue
        kernel, operands, results, _ = last = equations[places[-1]]
        if not isinstance(kernel, KernelCall) or places.count(places[-1]) > 1 or x not in operands:
            continue
        fitting = (n for n, y in enumerate(results) if y in outputs and y.spec == x.spec)
        forms = (kernel.overwriting(operands.index(x), result) for result in fitting)
        equations[places[-1]] = last._replace(primitive=next(filter(None, forms), kernel))
    return replace(program, equations=tuple(equations))


def _overwritten(equation: Equation) -> dict[Var, Var]:
    """Maps each result that is written in place to the operand that it overwrites."""
    pairs = ties(equation.primitive).items()
    return {equation.results[result]: equation.operands[operand] for result, operand in pairs}


def _may_share_memory(equation: Equation, result: Var) -> bool:
    return not gives_new_arrays(equation.primitive) or result in _overwritten(equation)


def _plan_reuse(program: Program, donated: Collection[int]) -> Reuse:
    """Decides which outputs reuse the memory of which donated inputs.

    IREE does not order the write to a tied output after other reads of that memory. So an output is
    tied only if the input reaches no other output, and is used only by elementwise operations.
    """
    reuse = Reuse({}, {})
    producers = sources_of(program.equations)
    positions = {program.inputs[position]: position for position in donated}
    for number, output in enumerate(program.outputs):
        root = output
        while source := producers.get(root):
            if isinstance(source.primitive, Reshape | Fence):
                root = source.operands[0]
            elif before := _overwritten(source).get(root):
                root = before
            else:
                break
        if root in positions:
            reuse.updated[positions.pop(root)] = number
    readers: dict[Var, list[Equation]] = {}
    for equation in program.equations:
        for var in equation.operands:
            readers.setdefault(var, []).append(equation)
    for argument, position in positions.items():
        found = _elementwise_descendants(argument, readers)
        numbers = [number for number, output in enumerate(program.outputs) if output in found]
        if len(numbers) == 1 and numbers[0] not in reuse.tied.values():
            output = program.outputs[numbers[0]]
            if output.spec == argument.spec and output is not argument:
                reuse.tied[position] = numbers[0]
    return reuse


def _elementwise_descendants(x: Var, readers: dict[Var, list[Equation]]) -> set[Var]:
    """Returns `x` and all that depends on it, or an empty set if any use is not elementwise."""
    found, pending = {x}, [x]
    while pending:
        for equation in readers.get(pending.pop(), ()):
            if not isinstance(equation.primitive, Pointwise):
                return set()
            pending += set(equation.results) - found
            found.update(equation.results)
    return found


def updated_in_place(
    program: Program, inputs: Collection[int], alone: bool = False
) -> dict[int, int]:
    """Maps each of `inputs` that is only updated in place to the output that it becomes.

    With `alone`, leaves out an input if another output may be a view of its memory.
    """
    program = without_scopes(program)
    updated = _plan_reuse(program, inputs).updated

    def is_alone(position: int) -> bool:
        marked = [n == position for n in range(len(program.inputs))]
        views = reached(program, marked, _may_share_memory)
        return sum(y in views for y in program.outputs) == 1

    return {n: output for n, output in updated.items() if not alone or is_alone(n)}


def _returned_unchanged(program: Program) -> set[int]:
    returned = set(program.outputs)
    for primitive, operands, results, _ in reversed(program.equations):
        if isinstance(primitive, Reshape | Fence) and results[0] in returned:
            returned.add(operands[0])
    return {n for n, x in enumerate(program.inputs) if x in returned}


def protect_arguments(program: Program, donated: Collection[int]) -> tuple[Program, Reuse]:
    """Keeps alive the arguments that must not be overwritten, and plans the reuse of the others.

    IREE would otherwise write into any argument whose last use is an update.
    """
    program = _written_over_donated(without_scopes(program), donated)
    reuse = _plan_reuse(program, donated)
    # IREE does not count returning an argument unchanged as a use of it.
    overwritten = {*reuse.tied, *reuse.updated} - _returned_unchanged(program)
    primitives = (equation.primitive for equation in program.walk())
    writes = any(
        ties(each) or (each.multiple_results and not gives_new_arrays(each)) for each in primitives
    )
    # Copy any other output that may be a view of updated memory: the next call will overwrite it.
    is_updated = [n in reuse.updated for n in range(len(program.inputs))]
    sees_updated = reached(program, is_updated, _may_share_memory)
    owners = {*reuse.tied.values(), *reuse.updated.values()}
    read = used_inputs(replace(program, outputs=()))

    def protected(*inputs: Var) -> list[Var]:
        flags = (is_updated[n] and read[n] and n in overwritten for n in range(len(inputs)))
        given = [Consume()(x) if flag else x for x, flag in zip(inputs, flags, strict=True)]
        outputs = [
            Copy()(value) if var in sees_updated and number not in owners else value
            for number, (var, value) in enumerate(
                zip(program.outputs, inline(program, given), strict=True)
            )
        ]
        for position, argument in enumerate(inputs):
            if writes and position not in overwritten:
                bind(KeepAlive(), argument)
        return outputs

    return build(protected, program.input_specs), reuse

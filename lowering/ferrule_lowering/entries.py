"""The functions of a bundle's module. An entry point with a large state has several."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ferrule.control.checks import Failure
from ferrule.control.loop import Loop
from ferrule.control.recompute import Replay
from ferrule.ir import Equation, Program, Signature, Var
from ferrule.ops.shape import Reshape
from ferrule.spec import Spec
from ferrule.trace.functions import flat_signature
from ferrule_lowering.iree import arguments
from ferrule_lowering.iree.fence import Fence
from ferrule_lowering.iree.host_values import AssertStatus, KeepAlive
from ferrule_lowering.iree.module import Function
from ferrule_lowering.iree.updates import ties
from ferrule_lowering.kernels.dispatch import Dispatch
from ferrule_lowering.kernels.gpu.resumable_loops import ResumableLoopKernel
from ferrule_lowering.kernels.loop import LoopKernel
from ferrule_lowering.kernels.parallel import ParallelKernel
from ferrule_lowering.schedule.journal import Updates

Legalize = Callable[[Program], tuple[Program, list[Failure]]]
_LOOPS = Loop | Replay | LoopKernel | ParallelKernel | ResumableLoopKernel


class Entry(NamedTuple):
    legal: Program
    failures: list[Failure]
    functions: dict[str, Function]
    #: The arrays of the state that NAME.in_place overwrites, and the types of NAME.save's results.
    in_place: Sequence[int] = ()
    saved: Sequence[Spec] = ()


def entry(
    name: str, program: Program, signature: Signature, state: range, legalize: Legalize
) -> Entry:
    """Builds an entry point's functions: NAME, and perhaps NAME.in_place, .save and .undo.

    `state` gives the positions of the state among the inputs, where it follows the weights.
    """
    legal, failures = legalize(program)
    functions = {name: Function(_protected(legal, ()), signature)}
    if not state:
        return Entry(legal, failures, functions)
    updates = Updates(program, state)
    found = arguments.updated_in_place(legal, updates.writes)
    positions = [n for n, output in found.items() if output == n - state.start]
    if not positions:
        return Entry(legal, failures, functions)
    arrays, (save, undo) = [n - state.start for n in positions], updates.journal(positions)
    in_place = _finished_first(_protected(legal, positions), arrays)
    functions[f"{name}.in_place"] = Function(in_place, signature)
    if save.outputs:
        for role, own, donated in ("save", save, ()), ("undo", undo, positions):
            more = [f"saved.{n}" for n in range(len(own.inputs) - len(signature.names))]
            named = flat_signature(own)._replace(names=(*signature.names, *more))
            functions[f"{name}.{role}"] = Function(_protected(legalize(own)[0], donated), named)
    return Entry(legal, failures, functions, arrays, save.output_specs)


def _protected(legal: Program, donated: Sequence[int]) -> Program:
    return arguments.protect_arguments(legal, donated)[0]


def _finished_first(program: Program, outputs: Sequence[int]) -> Program:
    """Waits for pending in-place writes to `outputs` before each check and each loop.

    A failed check, or Ctrl-C in a loop, ends the call. A kernel that was still writing to the state
    would then race with the undo.
    """
    owners = {program.outputs[n]: n for n in outputs}
    for primitive, operands, results, _ in reversed(program.equations):
        tied = {0: 0} if isinstance(primitive, Reshape | Fence) else ties(primitive)
        owners |= {operands[x]: owners[results[y]] for y, x in tied.items() if results[y] in owners}
    equations, unfinished = list[Equation](), dict[int, Var]()
    for equation in program.equations:
        primitive, operands, results, _ = equation
        inside = (each.primitive for each in equation.walk())
        if isinstance(primitive, AssertStatus) or any(isinstance(each, _LOOPS) for each in inside):
            # A loop kernel's own operands need no wait: the kernel runs after the writes to them,
            # and the host waits for the kernel.
            own = operands if isinstance(primitive, Dispatch) else ()
            for n in [n for n, y in unfinished.items() if y not in own]:
                equations.append(Equation(KeepAlive(), (unfinished.pop(n),), (), None))
        equations.append(equation)
        unfinished |= {
            owners[results[y]]: results[y] for y in ties(primitive) if results[y] in owners
        }
    return replace(program, equations=tuple(equations))

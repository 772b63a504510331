"""The functions of a bundle's module. An entry point with a large state has several."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ferrule.control.checks import Failure
from ferrule.control.loop import Loop
from ferrule.control.recompute import Replay
from ferrule.ir import Equation, Program, Signature
from ferrule.spec import Spec
from ferrule.trace.functions import flat_signature
from ferrule_lowering.iree import arguments
from ferrule_lowering.iree.host_values import AssertStatus, KeepAlive
from ferrule_lowering.iree.module import Function
from ferrule_lowering.kernels.loop import LoopKernel
from ferrule_lowering.kernels.parallel import ParallelKernel
from ferrule_lowering.schedule.journal import Updates

Legalize = Callable[[Program], tuple[Program, list[Failure]]]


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
    """`state` has the positions of the state among the inputs, which follow the weights."""
    (legal, failures), updates = legalize(program), Updates(program, state)
    # Ctrl-C can end a loop while earlier kernels still run, and those would race with the undo.
    has_loop = any(
        isinstance(x.primitive, Loop | Replay | LoopKernel | ParallelKernel) for x in legal.walk()
    )
    found = {} if has_loop else arguments.updated_in_place(legal, updates.writes)
    positions = [n for n, output in found.items() if output == n - state.start]
    functions = {name: Function(_protected(legal, ()), signature)}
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
    """A check fails the call only once no kernel can still write to these."""
    equations = list(program.equations)
    for place, equation in enumerate(program.equations):
        if isinstance(equation.primitive, AssertStatus):
            waits = (Equation(KeepAlive(), (program.outputs[n],), (), None) for n in outputs)
            equations[place:place] = waits
    return replace(program, equations=tuple(equations))

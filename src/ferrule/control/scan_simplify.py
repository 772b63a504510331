"""Shrinks a scan: what does not change between steps is neither computed nor stored in them."""

from collections.abc import Sequence
from typing import Any

from ferrule.control.scan import Scan, row_of
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import chunks, merge, separate
from ferrule.ops.base import Batched, shifted
from ferrule.ops.shape import broadcast, known_value, unbroadcast, with_lanes, zeros
from ferrule.trace.builder import bind, build_open, constant, inline
from ferrule.transforms.simplify import simplify
from ferrule.transforms.split import partition


def simplify_scan(scan: Scan, operands: Sequence[Var]) -> list[Var] | None:
    """Takes the first step that applies. Binding the smaller scan leads to the next."""
    if scan.length == 0 or not (scan.body.outputs or scan.has_effect):
        stacks = scan.infer(*(operand.spec for operand in operands))[scan.carries :]
        return [*operands[: scan.carries], *map(zeros, stacks)]
    for improve in (_simpler_operands, _fewer_results, _hoist_shared_work):
        if (results := improve(scan, operands)) is not None:
            return results
    return None


def _rebind(scan: Scan, step: Any, carries: Sequence[Var], stacks: Sequence[Var]) -> list[Var]:
    """Binds a scan of the simplified `step`, a function from the body's inputs to its outputs."""
    body, captured = build_open(step, [*(carry.spec for carry in carries), *map(row_of, stacks)])
    smaller = Scan(simplify(body), scan.length, len(carries), len(stacks), scan.reverse)
    return bind(smaller, *carries, *stacks, *captured)


def is_cheaper_inside(x: Var) -> bool:
    source, known = unbroadcast(x)[0], known_value(x)
    return source is not x or (known is not None and not known.ndim)


def rebuilt_inside(x: Var) -> Var:
    """`x` with its broadcast or its scalar constant repeated in the current program."""
    (source, axes), known = unbroadcast(x), known_value(x)
    return broadcast(source if known is None or known.ndim else constant(known), x.shape, axes)


def _simpler_operands(scan: Scan, operands: Sequence[Var]) -> list[Var] | None:
    """Drops repeated operands, carries that never change and stacks whose rows are all alike."""
    carries, stacks, shared = scan.groups(operands)
    body = scan.body
    fixed = [a is b for a, b in zip(body.inputs[: scan.carries], body.outputs, strict=False)]
    changing, unchanged = separate(carries, fixed)
    varied = list(dict.fromkeys(stack for stack in stacks if 0 in unbroadcast(stack)[1]))
    if not (unchanged or varied != stacks or len(set(shared)) < len(shared)) and not any(
        map(is_cheaper_inside, shared)
    ):
        return None

    def step(*inputs: Var) -> list[Var]:
        state, distinct = chunks(inputs, len(changing))
        rows = dict(zip(varied, distinct, strict=True))
        for stack in stacks:
            if stack not in rows:
                source, axes = unbroadcast(stack)
                rows[stack] = broadcast(rebuilt_inside(source), stack.shape[1:], shifted(axes, -1))
        arguments = [*merge(state, unchanged, fixed), *(rows[stack] for stack in stacks)]
        after, outputs = chunks(
            inline(body, [*arguments, *map(rebuilt_inside, shared)]), scan.carries
        )
        return separate(after, fixed)[0] + outputs

    final, results = chunks(_rebind(scan, step, changing, varied), len(changing))
    return merge(final, unchanged, fixed) + results


def _fewer_results(scan: Scan, operands: Sequence[Var]) -> list[Var] | None:
    """Does not stack a value twice, nor one that is a row of an operand or is shared."""
    body = scan.body
    _, stacks, shared = scan.groups(operands)
    _, row_inputs, shared_inputs = scan.groups(body.inputs)
    after, outputs = chunks(body.outputs, scan.carries)
    kept = [y for y in dict.fromkeys(outputs) if y not in {*row_inputs, *shared_inputs}]
    if kept == outputs:
        return None
    smaller = Program(body.inputs, body.equations, (*after, *kept))
    results = bind(Scan(smaller, scan.length, scan.carries, scan.stacks, scan.reverse), *operands)
    stacked = dict(zip(kept + row_inputs, results[scan.carries :] + stacks, strict=True))
    for var, value in zip(shared_inputs, shared, strict=True):
        stacked[var] = with_lanes(Batched(value, False), scan.length)
    return results[: scan.carries] + [stacked[y] for y in outputs]


def _hoist_shared_work(scan: Scan, operands: Sequence[Var]) -> list[Var] | None:
    carries, stacks, shared = scan.groups(operands)
    per_step = [position < scan.carries + scan.stacks for position in range(len(operands))]
    before, rest, _ = partition(
        scan.body, per_step, [True] * len(scan.body.outputs), keep_effects=True
    )
    if not before.equations:
        return None
    values = inline(before, shared)
    return _rebind(scan, lambda *inputs: inline(rest, [*values, *inputs]), carries, stacks)

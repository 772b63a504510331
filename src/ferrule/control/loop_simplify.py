"""Simplifies a loop, so that loop-invariant values are neither recomputed nor stacked."""

from collections.abc import Sequence
from dataclasses import replace

from ferrule.control.loop import Loop, row_of
from ferrule.ir import Primitive, Program, Var
from ferrule.ir.dataflow import chunks, merge, separate
from ferrule.ops.base import shifted
from ferrule.ops.shape import broadcast, known_value, unbroadcast
from ferrule.trace.builder import Function, bind, build_open, constant, inline
from ferrule.transforms.simplify import simplify
from ferrule.transforms.split import partition


def simplify_loop(loop: Loop, operands: Sequence[Var]) -> list[Var] | None:
    """Applies the first simplification that fits. Binding the smaller loop triggers the next."""
    for improve in (_simpler_operands, _fewer_results, _hoist_shared_work):
        if (results := improve(loop, operands)) is not None:
            return results
    return None


def _rebind(loop: Loop, step: Function, carries: Sequence[Var], stacks: Sequence[Var]) -> list[Var]:
    """Binds a loop of the simplified `step`, a function from the body's inputs to its outputs."""
    body, captured = build_open(step, [*(carry.spec for carry in carries), *map(row_of, stacks)])
    smaller = replace(loop, body=simplify(body), carries=len(carries), stacks=len(stacks))
    return bind(smaller, *carries, *stacks, *captured)


def is_cheaper_inside(x: Var) -> bool:
    source, known = unbroadcast(x)[0], known_value(x)
    return source is not x or (known is not None and not known.ndim)


def rebuilt_inside(x: Var) -> Var:
    """Rebuilds `x` in the current program, if it is a broadcast or a scalar constant."""
    (source, axes), known = unbroadcast(x), known_value(x)
    return broadcast(source if known is None or known.ndim else constant(known), x.shape, axes)


def _simpler_operands(loop: Loop, operands: Sequence[Var]) -> list[Var] | None:
    """Drops duplicate operands, carries that never change and stacks whose rows are all equal."""
    carries, stacks, shared = loop.groups(operands)
    body = loop.body
    fixed = [n >= loop.controls and body.inputs[n] is body.outputs[n] for n in range(loop.carries)]
    changing, unchanged = separate(carries, fixed)
    varied = list(dict.fromkeys(stack for stack in stacks if 0 in unbroadcast(stack)[1]))
    is_plain = len(set(shared)) == len(shared) and not any(map(is_cheaper_inside, shared))
    if is_plain and not unchanged and varied == stacks:
        return None

    def step(*inputs: Var) -> list[Var]:
        state, distinct = chunks(inputs, len(changing))
        rows = dict(zip(varied, distinct, strict=True))
        for stack in stacks:
            if stack not in rows:
                source, axes = unbroadcast(stack)
                rows[stack] = broadcast(rebuilt_inside(source), stack.shape[1:], shifted(axes, -1))
        arguments = [*merge(state, unchanged, fixed), *(rows[stack] for stack in stacks)]
        outputs = inline(body, [*arguments, *map(rebuilt_inside, shared)])
        return separate(outputs[: loop.carries], fixed)[0] + outputs[loop.carries :]

    final, results = chunks(_rebind(loop, step, changing, varied), len(changing))
    return merge(final, unchanged, fixed) + results


def _fewer_results(loop: Loop, operands: Sequence[Var]) -> list[Var] | None:
    """Drops stacked outputs that are duplicates, rows of an input stack, or loop-invariant."""
    body = loop.body
    _, stacks, shared = loop.groups(operands)
    _, row_inputs, shared_inputs = loop.groups(body.inputs)
    after, outputs = chunks(body.outputs, loop.carries)
    given = {*row_inputs, *shared_inputs}
    kept = [y for y in dict.fromkeys(outputs) if y not in given]
    if kept == outputs:
        return None
    length = loop.infer(*(operand.spec for operand in operands))[-1].shape[0]
    smaller = replace(loop, body=Program(body.inputs, body.equations, (*after, *kept)))
    final, results = chunks(bind(smaller, *operands), loop.carries)
    stacked = dict(zip(kept + row_inputs, results + stacks, strict=True))
    for var, x in zip(shared_inputs, shared, strict=True):
        stacked[var] = broadcast(x, (length, *x.shape), range(1, x.ndim + 1))
    return final + [stacked[y] for y in outputs]


def _hoist_shared_work(loop: Loop, operands: Sequence[Var]) -> list[Var] | None:
    def stays(primitive: Primitive) -> bool:
        # A while loop may take no step, and an inner loop hoisted out of it might never end.
        return primitive.has_effect or bool(loop.controls and primitive.multiple_results)

    carries, stacks, shared = loop.groups(operands)
    per_step = [position < loop.carries + loop.stacks for position in range(len(operands))]
    before, rest, _ = partition(loop.body, per_step, [True] * len(loop.body.outputs), stays)
    if not before.equations:
        return None
    values = inline(before, shared)
    return _rebind(loop, lambda *inputs: inline(rest, [*values, *inputs]), carries, stacks)

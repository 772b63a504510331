"""Avoids storing the reverse-mode residuals that the backward loop can recompute.

Indices are recomputed from the step number. An array that the forward loop updates in place is
rebuilt from its final value and the elements that each step overwrote.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ferrule import dims, dtypes
from ferrule.control.carrier import without_effects
from ferrule.control.loop import row_of
from ferrule.control.scan import Scan
from ferrule.control.sizes import WithSize
from ferrule.control.while_loop import While
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks, prune, sources_of, used_inputs
from ferrule.ops.dynamic_slicing import DynamicSlice
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import add, multiply, subtract
from ferrule.ops.shape import Linear, size_value
from ferrule.trace.builder import bind, build, inline
from ferrule.transforms.simplify import simplify
from ferrule_lowering import cost
from ferrule_lowering.optimize.accesses import origin, updated_operand, updates
from ferrule_lowering.optimize.integers import counters
from ferrule_lowering.optimize.overwritten import Cover, cover_of

#: A smaller array is stored whole.
_FEWEST_ELEMENTS = 64
#: The block that an update may overwrite, the update, and the array before the update.
_Link = tuple[Cover, Equation, Var]


class _Again(NamedTuple):
    """The part of the forward step that the backward loop recomputes."""

    #: Computes the residuals from the inputs of the forward step.
    step: Program
    #: The updates of each array that the backward loop undoes, by carry position.
    undone: dict[int, list[_Link]]
    #: The other carries that `step` reads, except counters. The forward loop stacks them.
    stacked: list[int]


def spare_residuals(program: Program) -> Program:
    if not any(isinstance(x.primitive, Scan) and x.primitive.stacks for x in program.walk()):
        return program
    sources = sources_of(program.equations)
    #: Each plan is stored under the ids of both its forward and its backward loop.
    plans: dict[int, tuple[Equation, _Again, list[int]]] = {}
    for backward in program.equations:
        found = _plan(backward, sources)
        if found and id(found[0]) not in plans and id(backward) not in plans:
            plans[id(found[0])] = plans[id(backward)] = found
    runs: dict[int, tuple[Sequence[Var], list[Var]]] = {}

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        scan = equation.primitive
        if id(equation) not in plans or not isinstance(scan, Scan):
            return bind(scan.map_programs(spare_residuals), *operands)
        forward, again, places = plans[id(equation)]
        if equation is forward:
            runs[id(forward)] = operands, (results := _saving(scan, again, operands))
            return results[: len(equation.results)]
        assert isinstance(forward.primitive, Scan)
        return _backward(scan, operands, places, forward.primitive, again, *runs[id(forward)])

    rebuilt = build(lambda *inputs: inline(program, inputs, rule), program.input_specs)
    return simplify(rebuilt) if plans else rebuilt


def _plan(
    backward: Equation, sources: dict[Var, Equation]
) -> tuple[Equation, _Again, list[int]] | None:
    """Returns the forward loop, what to recompute, and the backward stacks that this replaces."""
    if not isinstance(scan := backward.primitive, Scan):
        return None
    stacks = scan.groups(backward.operands)[1]
    forward = next(
        (sources[x] for x in stacks if x in sources and type(sources[x].primitive) is Scan), None
    )
    if not (
        forward and isinstance(first := forward.primitive, Scan) and first.reverse != scan.reverse
    ):
        return None
    body, counted = first.body, counters(first)
    arrays = {
        n: [(cover_of(body, *link), *link[:2]) for link in updates(body, body.outputs[n])[1]]
        for n, x in enumerate(body.inputs[: first.carries])
        if cost.elements(x) >= _FEWEST_ELEMENTS and origin(body, body.outputs[n]) == n
    }

    def part(outputs: Sequence[Var]) -> tuple[Program, list[int]]:
        step = prune(without_effects(replace(body, outputs=tuple(outputs))))
        return step, [
            n
            for n, used in enumerate(used_inputs(step)[: first.carries])
            if used and n not in counted
        ]

    def is_spared(y: Var) -> bool:
        step, read = part([y])
        if not read:
            return all(map(_is_cheap, step.walk()))
        saved = sum(_saved_elements(body.inputs[n], arrays.get(n)) for n in read)
        holds_array = any(
            dims.same(y.shape[-x.ndim :], x.shape) for x in map(body.inputs.__getitem__, arrays)
        )
        return holds_array and 2 * saved <= cost.elements(y)

    rows = dict(zip(forward.results[first.carries :], body.outputs[first.carries :], strict=True))
    if not (places := [n for n, x in enumerate(stacks) if x in rows and is_spared(rows[x])]):
        return None
    step, read = part([rows[stacks[n]] for n in places])
    undone = {
        n: arrays[n]
        for n in read
        if _saved_elements(body.inputs[n], arrays.get(n)) < cost.elements(body.inputs[n])
    }
    return forward, _Again(step, undone, [n for n in read if n not in undone]), places


def _saved_elements(x: Var, links: list[_Link] | None) -> int:
    covered = sum(cost.count(dims.product(each.shape)) for each, _, _ in links or ())
    return cost.elements(x) if links is None else min(covered, cost.elements(x))


def _is_cheap(equation: Equation) -> bool:
    primitive, _, results, _ = equation
    if primitive.programs or isinstance(primitive, Linear | Gather | DynamicSlice):
        return not isinstance(primitive, While)
    return primitive.is_free or all(not y.ndim and not dtypes.is_inexact(y.dtype) for y in results)


def _saving(scan: Scan, again: _Again, operands: Sequence[Var]) -> list[Var]:
    """Emits the forward loop, and returns its results and then the stacks that `again` needs."""
    body, reads, saved = scan.body, defaultdict[int, list[Equation]](list), list[Var]()
    for cover, update, before in (link for each in again.undone.values() for link in each):
        given = (before, *cover.operands)
        read = build(
            lambda x, *places, cover=cover: [cover.save(x, places)], [x.spec for x in given]
        )
        renamed = dict(zip(read.inputs, given, strict=True))
        reads[id(update)] += (
            each._replace(operands=tuple(renamed.get(x, x) for x in each.operands))
            for each in read.equations
        )
        saved += read.outputs[0], *cover.operands
    # Each block is read just before its update, which can then be in place.
    equations = tuple(each for update in body.equations for each in (*reads[id(update)], update))
    outputs = *body.outputs, *(body.inputs[n] for n in again.stacked), *saved
    return bind(
        replace(scan, body=spare_residuals(Program(body.inputs, equations, outputs))), *operands
    )


def _backward(
    scan: Scan,
    operands: Sequence[Var],
    places: Sequence[int],
    forward: Scan,
    again: _Again,
    given: Sequence[Var],
    results: Sequence[Var],
) -> list[Var]:
    """Emits the backward loop, from the forward loop's operands (`given`) and `results`."""
    (carries, stacks, shared), (first, rows_in, common) = (
        scan.groups(operands),
        forward.groups(given),
    )
    saved, outer = results[len(forward.body.outputs) :], [*shared, *first, *common]
    starts = [*carries, size_value(0), *(results[n] for n in again.undone)]

    def restored(arrays: Sequence[Var], log: Sequence[Var]) -> list[Var]:
        found, rest = [], list(log)
        for x, links in zip(arrays, again.undone.values(), strict=True):
            *own, rest = chunks(rest, *(1 + len(cover.operands) for cover, _, _ in links))
            for (cover, _, _), (block, *where) in reversed(list(zip(links, own, strict=True))):
                x = cover.restore(x, block, where)
            found.append(x)
        return found

    def undone_step(*inputs: Var) -> list[Var]:
        counts = len(carries), 1, len(again.undone), len(stacks), len(rows_in), len(again.stacked)
        own, (number,), arrays, rows, their_rows, stacked, rest = chunks(inputs, *counts)
        _, own_shared, began, their_shared = chunks(
            rest, len(saved) - len(stacked), len(shared), len(first)
        )
        state = dict(zip([*again.undone, *again.stacked], [*arrays, *stacked], strict=True))
        done = subtract(size_value(scan.length - 1), number)
        state |= {n: add(began[n], multiply(done, step)) for n, step in counters(forward).items()}
        state_in = [state.get(n, x) for n, x in enumerate(began)]
        for place, row in zip(
            places, inline(again.step, state_in + their_rows + their_shared), strict=True
        ):
            rows[place] = row
        return inline(scan.body, own + rows + own_shared)

    all_stacks = [*stacks, *rows_in, *saved]
    specs = [*(x.spec for x in starts), *map(row_of, all_stacks), *(x.spec for x in outer)]
    body = spare_residuals(simplify(build(undone_step, specs)))
    for position in range(len(carries) + 1, len(starts)):
        body = _with_last_update(body, position)

    def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
        (own, (number,), arrays), log = (
            chunks(state, len(carries), 1),
            rows[len(all_stacks) - len(saved) + len(again.stacked) :],
        )
        outputs = inline(body, [*own, number, *restored(arrays, log), *rows, *outer])
        after, stacked, last = chunks(outputs, len(carries), len(scan.body.outputs) - len(carries))
        # Recomputing wrote only where the forward step did, so the same log undoes it again.
        return [*after, add(number, 1), *restored(last, log)], stacked

    final, stacked = scan.loop(step, starts, all_stacks)
    return final[: len(carries)] + stacked


def _with_last_update(program: Program, position: int) -> Program:
    """Adds an output: the input at `position` after its last update, so that no update copies."""
    x, equations = program.inputs[position], list(program.equations)
    for place, equation in enumerate(equations):
        primitive, operands, results, _ = equation
        if x not in operands:
            continue
        updated = (
            y
            for n, y in enumerate(results)
            if (k := updated_operand(equation, n)) is not None and operands[k] is x
        )
        if after := next(updated, None):
            x = after
        elif isinstance(primitive, WithSize):
            body = _with_last_update(primitive.body, operands.index(x) - 1)
            if body.outputs[-1] not in body.inputs:
                x = Var(x.spec)
                equations[place] = equation._replace(
                    primitive=replace(primitive, body=body), results=(*results, x)
                )
    return Program(program.inputs, tuple(equations), (*program.outputs, x))

"""The counted loop. Every rule gives a scan of the transformed step, never an unrolled one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from ferrule.control.carrier import Carrier, Threader
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import (
    Follow,
    always,
    chunks,
    either,
    expand,
    keep_inputs,
    merge,
    prune,
    reach,
    separate,
    used_inputs,
)
from ferrule.ops.base import Batched, Operand, Tangent
from ferrule.ops.pointwise import add
from ferrule.ops.shape import instantiate, move_axis, with_lanes, zeros
from ferrule.spec import Spec, static
from ferrule.trace.builder import bind, build_open, inline
from ferrule.trace.interpreter import interpret
from ferrule.transforms.batch import map_lanes
from ferrule.transforms.jvp import carries_tangent, push_forward
from ferrule.transforms.split import split
from ferrule.transforms.transpose import pull_back

#: From the carries and one row of each stack, the new carries and one row of each new stack.
Step = Callable[[list[Var], list[Var]], tuple[Sequence[Var], Sequence[Var]]]


def row_of(stack: Var | Spec) -> Spec:
    return Spec(stack.shape[1:], stack.dtype)


def loop(
    step: Step, carries: Sequence[Var], stacks: Sequence[Var], length: Size, reverse: bool = False
) -> tuple[list[Var], list[Var]]:
    """Binds a scan of `step`, which may use any value in scope."""

    def body(*inputs: Var) -> list[Var]:
        after, rows = step(*chunks(inputs, len(carries)))
        return [*after, *rows]

    program, captured = build_open(body, [*(c.spec for c in carries), *map(row_of, stacks)])
    scan = Scan(program, length, len(carries), len(stacks), reverse)
    final, results = chunks(bind(scan, *carries, *stacks, *captured), len(carries))
    return final, results


@dataclass(frozen=True)
class Scan(Carrier):
    """Operands: the carries, the stacks, and the values that every step shares.

    Results: the last carries, and the stacks of the body's other outputs.
    """

    body: Program
    length: Size
    carries: int
    stacks: int
    reverse: bool

    def groups(self, operands: Sequence[Any]) -> list[list[Any]]:
        return chunks(operands, self.carries, self.stacks)

    def loop(
        self, step: Step, carries: Sequence[Var], stacks: Sequence[Var]
    ) -> tuple[list[Var], list[Var]]:
        return loop(step, carries, stacks, self.length, self.reverse)

    def infer(self, *operands: Spec) -> list[Spec]:
        carries, rows, shared = self.groups(self.body.input_specs)
        after, outputs = chunks(self.body.output_specs, self.carries)
        self.require("the operands", operands, [*carries, *map(self._stacked, rows), *shared])
        self.require("the new carries", after, carries)
        return [*carries, *map(self._stacked, outputs)]

    def _stacked(self, row: Spec) -> Spec:
        return Spec((self.length, *row.shape), row.dtype)

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        carries, stacks, shared = self.groups(operands)
        specs = map(self._stacked, self.body.output_specs[self.carries :])
        results = [np.empty(static(spec.shape), spec.dtype) for spec in specs]
        for index in range(self.length)[:: -1 if self.reverse else 1]:
            outputs = interpret(self.body, [*carries, *(x[index, ...] for x in stacks), *shared])
            carries, rows = chunks(outputs, self.carries)
            for result, row in zip(results, rows, strict=True):
                result[index] = row
        return [*carries, *results]

    def settle(
        self, marked: Sequence[bool], follow: Follow = always
    ) -> tuple[list[bool], list[bool]]:
        """The inputs and outputs of the body that the marks reach in any step."""
        carries, others = chunks(marked, self.carries)
        while True:
            after, rows = chunks(reach(self.body, carries + others, follow), self.carries)
            if (widened := either(carries, after)) == carries:
                return carries + others, carries + rows
            carries = widened

    def reach(self, marked: Sequence[bool], follow: Follow) -> list[bool]:
        return self.settle(marked, follow)[1]

    def prune(self, used: Sequence[bool]) -> tuple["Scan", list[bool], list[bool]]:
        carries, rows = chunks(used, self.carries)
        while True:
            body = prune(self.body, carries + rows)
            read, stacks, shared = self.groups(used_inputs(body))
            if (widened := either(carries, read)) == carries:
                break
            carries = widened
        kept = carries + stacks + shared
        smaller = replace(
            self, body=keep_inputs(body, kept), carries=sum(carries), stacks=sum(stacks)
        )
        return smaller, kept, carries + rows

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[list[Var], list[Tangent]]:
        varying, varies = self.settle([t is not None for t in tangents], carries_tangent)
        carries, stacks, shared = self.groups(primals)
        carry_mask, stack_mask, _ = self.groups(varying)
        carry_tangents, stack_tangents, shared_tangents = self.groups(tangents)

        def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            state, state_tangents = chunks(state, self.carries)
            rows, row_tangents = chunks(rows, self.stacks)
            seeds = expand(state_tangents + row_tangents, carry_mask + stack_mask)
            values, found = push_forward(self.body, state + rows + shared, seeds + shared_tangents)
            after, outputs = chunks(values, self.carries)
            moved, stacked = chunks(_present(found, values, varies), sum(carry_mask))
            return after + moved, outputs + stacked

        state, results = self.loop(
            step,
            carries + _present(carry_tangents, carries, carry_mask),
            stacks + list(compress(stack_tangents, stack_mask)),
        )
        final, final_tangents = chunks(state, self.carries)
        results, result_tangents = chunks(results, len(varies) - self.carries)
        return final + results, expand(final_tangents + result_tangents, varies)

    def split(self, operands: Sequence[Var], linear: Sequence[bool]) -> list[Var] | None:
        """Stacks every residual. `simplify` then finds those that need no stack of their own."""
        marked, waiting = self.settle(linear)
        if all(waiting) and not self.has_effect and all(marked[: self.carries]):
            return None
        known, rest, waiting = split(self.body, marked, waiting)
        carries, stacks, shared = map(separate, self.groups(operands), self.groups(marked))

        def known_step(state: list[Var], rows: list[Var]) -> Any:
            return chunks(inline(known, state + rows + shared[0]), len(state))

        final, results = self.loop(known_step, carries[0], stacks[0])
        results, residuals = chunks(results, waiting.count(False) - len(final))

        def linear_step(state: list[Var], rows: list[Var]) -> Any:
            saved, rows = chunks(rows, len(residuals))
            return chunks(inline(rest, saved + state + rows + shared[1]), len(state))

        linear_final, linear_results = self.loop(linear_step, carries[1], residuals + stacks[1])
        return merge(final + results, linear_final + linear_results, waiting)

    def transpose(self, cotangents: Sequence[Tangent], *operands: Operand) -> list[Tangent]:
        """Runs the other way. The cotangents of the shared operands add up in new carries."""
        carries, stacks, shared = self.groups(operands)
        _, stack_mask, shared_mask = self.groups([isinstance(x, Spec) for x in operands])
        carry_cotangents, stack_cotangents = chunks(cotangents, self.carries)
        known_stacks, linear_stacks = separate(stacks, stack_mask)
        given = [cotangent is not None for cotangent in stack_cotangents]
        carry_specs = self.body.input_specs[: self.carries]

        def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            state, sums = chunks(state, self.carries)
            known, rows = chunks(rows, len(known_stacks))
            inputs = [*carry_specs, *merge(known, map(row_of, linear_stacks), stack_mask), *shared]
            found = pull_back(self.body, inputs, [*state, *expand(rows, given)])
            before, row_terms, terms = self.groups(found)
            sums = [
                total if term is None else add(total, term)
                for total, term in zip(sums, compress(terms, shared_mask), strict=True)
            ]
            row_terms = _present(row_terms, list(map(row_of, stacks)), stack_mask)
            return [*map(instantiate, before, state), *sums], row_terms

        state, results = loop(
            step,
            [
                *map(instantiate, carry_cotangents, carries),
                *map(zeros, compress(shared, shared_mask)),
            ],
            known_stacks + list(compress(stack_cotangents, given)),
            self.length,
            not self.reverse,
        )
        first, sums = chunks(state, self.carries)
        return [*first, *expand(results + sums, stack_mask + shared_mask)]

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        marked, mapped = self.settle([operand.mapped for operand in operands])
        carries, stacks, shared = self.groups(operands)

        def step(state: list[Var], rows: list[Var]) -> Any:
            outputs = map_lanes(self.body, lanes, [*map(Batched, state + rows, marked), *shared])
            return chunks(mapped_as(outputs, mapped, lanes), self.carries)

        final, results = self.loop(
            step,
            mapped_as(carries, marked[: self.carries], lanes),
            [move_axis(x.var, 0, 1) if x.mapped else x.var for x in stacks],
        )
        flags = mapped[self.carries :]
        results = [
            move_axis(y, 1, 0) if flag else y for y, flag in zip(results, flags, strict=True)
        ]
        return list(map(Batched, final + results, mapped))

    def thread(
        self, operands: Sequence[Var], state: Sequence[Var], through: Threader
    ) -> tuple[list[Var], list[Var]]:
        carries, stacks, shared = self.groups(operands)

        def step(values: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            own, before = chunks(values, self.carries)
            outputs, after = through(self.body, own + rows + shared, before)
            return outputs[: self.carries] + after, outputs[self.carries :]

        final, results = self.loop(step, [*carries, *state], stacks)
        return final[: self.carries] + results, final[self.carries :]

    def simplify(self, *operands: Var) -> list[Var] | None:
        from ferrule.control.scan_simplify import simplify_scan  # which builds scans

        return simplify_scan(self, operands)


def _present(tangents: Sequence[Tangent], likes: Sequence[Any], mask: Sequence[bool]) -> list[Var]:
    """The marked tangents, with real zeros for those that are None."""
    return [instantiate(*pair) for pair in compress(zip(tangents, likes, strict=True), mask)]


def mapped_as(values: Sequence[Batched], mask: Sequence[bool], lanes: Size) -> list[Var]:
    return [with_lanes(x, lanes) if flag else x.var for x, flag in zip(values, mask, strict=True)]

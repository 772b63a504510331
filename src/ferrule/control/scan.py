"""The `Scan` primitive: a loop with a given number of steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from ferrule import dims
from ferrule.control.loop import Loop, Step, row_of
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import (
    chunks,
    expand,
    merge,
    separate,
)
from ferrule.ops.base import Operand, Tangent
from ferrule.ops.pointwise import add
from ferrule.ops.shape import instantiate, zeros
from ferrule.spec import Spec, static
from ferrule.trace.builder import bind, inline
from ferrule.trace.interpreter import interpret
from ferrule.transforms.jvp import present
from ferrule.transforms.split import disentangle, split
from ferrule.transforms.transpose import pull_back


@dataclass(frozen=True)
class Scan(Loop):
    length: Size
    reverse: bool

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

    def split(self, operands: Sequence[Var], linear: Sequence[bool]) -> list[Var] | None:
        """Splits the loop and stacks every residual. `simplify` later drops the needless stacks."""
        marked, waiting = self.settle(linear)
        if all(waiting) and not self.has_effect and all(marked[: self.carries]):
            if not any(each.primitive.programs for each in self.body.equations):
                return None
            # All results are linear, but an inner loop may still have a known counter to split off.
            return bind(replace(self, body=disentangle(self.body, marked)), *operands)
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
        """Scans the opposite way, summing the shared operands' cotangents in new carries."""
        carries, stacks, shared = self.groups(operands)
        _, stack_mask, shared_mask = self.groups([isinstance(x, Spec) for x in operands])
        carry_cotangents, stack_cotangents = chunks(cotangents, self.carries)
        known_stacks, linear_stacks = separate(stacks, stack_mask)
        given = [cotangent is not None for cotangent in stack_cotangents]
        linear_rows: list[Any] = list(map(row_of, linear_stacks))
        carry_specs = self.body.input_specs[: self.carries]

        def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            state, sums = chunks(state, self.carries)
            known, rows = chunks(rows, len(known_stacks))
            inputs: list[Operand] = [
                *carry_specs,
                *merge(known, linear_rows, stack_mask),
                *shared,
            ]
            found = pull_back(self.body, inputs, [*state, *expand(rows, given)])
            before, row_terms, terms = self.groups(found)
            sums = [
                total if term is None else add(total, term)
                for total, term in zip(sums, compress(terms, shared_mask), strict=True)
            ]
            row_terms = present(row_terms, list(map(row_of, stacks)), stack_mask)
            return [*map(instantiate, before, state), *sums], row_terms

        state, results = replace(self, reverse=not self.reverse).loop(
            step,
            [
                *map(instantiate, carry_cotangents, carries),
                *map(zeros, compress(shared, shared_mask)),
            ],
            known_stacks + list(compress(stack_cotangents, given)),
        )
        first, sums = chunks(state, self.carries)
        return [*first, *expand(results + sums, stack_mask + shared_mask)]

    def simplify(self, *operands: Var) -> list[Var] | None:
        if dims.same(self.length, 0):
            stacks = self.infer(*(operand.spec for operand in operands))[self.carries :]
            return [*operands[: self.carries], *map(zeros, stacks)]
        return super().simplify(*operands)


def scan_over(
    step: Step, carries: Sequence[Var], stacks: Sequence[Var], length: Size, reverse: bool = False
) -> tuple[list[Var], list[Var]]:
    """Binds a scan of `step`, which may use any value in scope."""
    return Scan(Program((), (), ()), 0, 0, length, reverse).loop(step, carries, stacks)

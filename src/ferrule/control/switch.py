"""The `Switch` primitive, behind `cond` and `switch`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

from ferrule import dtypes
from ferrule.control.carrier import Carrier, Threading
from ferrule.control.loop_simplify import is_cheaper_inside, rebuilt_inside
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import (
    Flow,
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
from ferrule.ops.pointwise import convert
from ferrule.ops.shape import known_value, zeros
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build_together, inline
from ferrule.trace.interpreter import interpret
from ferrule.transforms.batch import map_lanes, mapped_as
from ferrule.transforms.jvp import present, push_forward, tangent_flow
from ferrule.transforms.simplify import simplify
from ferrule.transforms.split import split
from ferrule.transforms.transpose import pull_back

Branch = Callable[[], Sequence[Var]]


def choose(index: Var, branches: Sequence[Branch]) -> list[Var]:
    """Binds a switch among functions that may use any value in scope. False is 0 and true is 1."""
    programs, captured = build_together(branches, [()] * len(branches))
    return bind(Switch(tuple(programs)), convert(index, dtypes.INT32), *captured)


@dataclass(frozen=True)
class Switch(Carrier):
    """Runs the branch that the first operand selects, or the last if that is out of range."""

    branches: tuple[Program, ...]

    def _each(self, index: Var, function: Callable[[Program], Sequence[Var]]) -> list[Var]:
        return choose(index, [partial(function, branch) for branch in self.branches])

    def infer(self, index: Spec, *operands: Spec) -> list[Spec]:
        self.require("the index", [index], [Spec((), dtypes.INT32)])
        for branch in self.branches:
            self.require("the operands", operands, branch.input_specs)
            self.require(
                "each branch's results", branch.output_specs, self.branches[0].output_specs
            )
        return self.branches[0].output_specs

    def _branch(self, index: NumPyArray) -> Program:
        return self.branches[int(index) if 0 <= index < len(self.branches) else -1]

    def evaluate(self, index: NumPyArray, *operands: NumPyArray) -> list[NumPyArray]:
        return interpret(self._branch(index), operands)

    def reach(self, marked: Sequence[bool], flow: Flow) -> list[bool]:
        found = either(*(flow(branch, marked[1:]) for branch in self.branches))
        return [marked[0] or flag for flag in found]

    def prune(self, used: Sequence[bool]) -> tuple["Switch", list[bool], Sequence[bool]]:
        branches = [prune(branch, used) for branch in self.branches]
        read = either(*map(used_inputs, branches))
        smaller = tuple(keep_inputs(branch, read) for branch in branches)
        return replace(self, branches=smaller), [True, *read], used

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[list[Var], list[Tangent]]:
        varies = self.reach([tangent is not None for tangent in tangents], tangent_flow)

        def differentiated(branch: Program) -> list[Var]:
            values, found = push_forward(branch, primals[1:], tangents[1:])
            return values + present(found, values, varies)

        values, found = chunks(self._each(primals[0], differentiated), len(varies))
        return values, expand(found, varies)

    def split(self, operands: Sequence[Var], linear: Sequence[bool]) -> list[Var]:
        """Splits each branch. In the known switch, untaken branches' residuals are zeros."""
        index, (known, unknown) = operands[0], separate(operands[1:], linear[1:])
        waiting = self.reach(linear, reach)
        halves = [split(branch, linear[1:], waiting) for branch in self.branches]
        count = waiting.count(False)
        # A residual that is an operand is not returned, so an enclosing loop need not stack it.
        given = [dict(zip(half.known.inputs, known, strict=True)) for half in halves]
        slots = [
            (n, var)
            for n, half in enumerate(halves)
            for var in half.known.outputs[count:]
            if var not in given[n]
        ]

        def known_branch(taken: int) -> list[Var]:
            program = halves[taken].known
            outputs = inline(program, known)
            values = dict(zip(program.outputs, outputs, strict=True))
            return outputs[:count] + [values[var] if n == taken else zeros(var) for n, var in slots]

        results, saved = chunks(
            choose(index, [partial(known_branch, n) for n in range(len(halves))]), count
        )
        stored = dict(zip(slots, saved, strict=True))

        def linear_branch(n: int) -> list[Var]:
            residuals = [
                given[n].get(var) or stored[n, var] for var in halves[n].known.outputs[count:]
            ]
            return inline(halves[n].rest, residuals + unknown)

        return merge(
            results, choose(index, [partial(linear_branch, n) for n in range(len(halves))]), waiting
        )

    def transpose(
        self, cotangents: Sequence[Tangent], index: Var, *operands: Operand
    ) -> list[Tangent]:
        linear = [isinstance(operand, Spec) for operand in operands]
        found = self._each(
            index, lambda branch: present(pull_back(branch, operands, cotangents), operands, linear)
        )
        return [None, *expand(found, linear)]

    def batch(self, lanes: Size, index: Batched, *operands: Batched) -> list[Batched]:
        if index.mapped:
            from ferrule.control.masking import switch_each_lane  # avoids an import cycle

            return [
                Batched(x, True)
                for x in switch_each_lane(self.branches, lanes, index.var, operands)
            ]
        mapped = self.reach([False, *(operand.mapped for operand in operands)], reach)
        results = self._each(
            index.var, lambda branch: mapped_as(map_lanes(branch, lanes, operands), mapped, lanes)
        )
        return list(map(Batched, results, mapped))

    def thread(
        self, operands: Sequence[Var], state: Sequence[Var], threading: Threading
    ) -> tuple[list[Var], list[Var]]:
        def threaded(branch: Program) -> list[Var]:
            outputs, after = threading.through(branch, operands[1:], state)
            return outputs + after

        results, after = chunks(self._each(operands[0], threaded), len(self.branches[0].outputs))
        return results, after

    def simplify(self, index: Var, *operands: Var) -> list[Var] | None:
        if (known := known_value(index)) is not None or len(self.branches) == 1:
            return inline(self.branches[0] if known is None else self._branch(known), operands)
        # A result that every branch takes from the same operand is that operand.
        sources = [
            [*map(dict(zip(b.inputs, operands, strict=True)).get, b.outputs)] for b in self.branches
        ]
        passed = [
            found[0] is not None and len(set(found)) == 1 for found in zip(*sources, strict=True)
        ]
        is_plain = len(set(operands)) == len(operands) and not any(map(is_cheaper_inside, operands))
        if is_plain and not any(passed):
            return None

        def smaller(branch: Program) -> list[Var]:
            return separate(inline(branch, list(map(rebuilt_inside, operands))), passed)[0]

        programs, captured = build_together(
            [partial(smaller, b) for b in self.branches], [()] * len(self.branches)
        )
        results = bind(replace(self, branches=tuple(map(simplify, programs))), index, *captured)
        return merge(results, filter(None, compress(sources[0], passed)), passed)

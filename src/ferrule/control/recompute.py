"""Operations that save no residuals: reverse mode recomputes their body from their operands."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ferrule import dims, dtypes
from ferrule.control.carrier import Carrier, Threading, without_effects
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import (
    Flow,
    chunks,
    expand,
    keep_inputs,
    merge,
    prune,
    reach,
    separate,
    used_inputs,
)
from ferrule.ops.base import Batched, Operand, Tangent
from ferrule.ops.elementwise import maximum
from ferrule.ops.reduce import reduce_all
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build_open, inline
from ferrule.trace.functions import trace
from ferrule.trace.interpreter import interpret, specialize
from ferrule.trace.operands import arrays_in
from ferrule.trace.running import as_results, stage
from ferrule.trace.writes import keeping_writes
from ferrule.transforms.batch import map_lanes, mapped_as
from ferrule.transforms.jvp import present, push_forward, tangent_flow
from ferrule.transforms.split import disentangle, split
from ferrule.transforms.transpose import pull_back


@dataclass(frozen=True)
class Recomputed(Carrier):
    body: Program
    #: How many leading operands belong to the operation itself and are not passed to the body.
    controls: ClassVar[int] = 0

    def round(self, controls: Sequence[Any], function: Callable[[], Sequence[Var]]) -> list[Var]:
        """Binds an operation of this kind around `function`, which may capture outer values."""
        body, captured = build_open(function, [])
        return bind(replace(self, body=body), *controls, *captured)

    def infer(self, *operands: Spec) -> list[Spec]:
        self.require("the operands", operands[self.controls :], self.body.input_specs)
        return self.body.output_specs

    def reach(self, marked: Sequence[bool], flow: Flow) -> list[bool]:
        return flow(self.body, marked[self.controls :])

    def prune(self, used: Sequence[bool]) -> tuple["Recomputed", list[bool], Sequence[bool]]:
        read = used_inputs(body := prune(self.body, used))
        return replace(self, body=keep_inputs(body, read)), [True] * self.controls + read, used

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[list[Var], list[Tangent]]:
        varies = self.reach([tangent is not None for tangent in tangents], tangent_flow)
        controls, operands = chunks(primals, self.controls)

        def differentiated() -> list[Var]:
            values, found = push_forward(self.body, operands, tangents[self.controls :])
            return values + present(found, values, varies)

        values, found = chunks(self.round(controls, differentiated), len(varies))
        return values, expand(found, varies)

    def split(self, operands: Sequence[Var], linear: Sequence[bool]) -> list[Var]:
        (controls, inputs), linear = chunks(operands, self.controls), linear[self.controls :]
        known, _, waiting = split(self.body, linear, reach(self.body, linear))
        first = self.round(
            controls, lambda: inline(known, separate(inputs, linear)[0])[: waiting.count(False)]
        )
        again = prune(without_effects(self.body), waiting)
        return merge(first, self.again().round(controls, lambda: inline(again, inputs)), waiting)

    def again(self) -> "Recomputed":
        """Returns the operation to use for the recomputation."""
        return self

    def transpose(self, cotangents: Sequence[Tangent], *operands: Operand) -> list[Tangent]:
        controls, inputs = chunks(operands, self.controls)
        linear = [isinstance(operand, Spec) for operand in inputs]
        body = disentangle(self.body, linear)
        found = self.round(
            controls, lambda: present(pull_back(body, inputs, cotangents), inputs, linear)
        )
        return [*[None] * self.controls, *expand(found, linear)]

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        controls, inputs = chunks(operands, self.controls)
        mapped = reach(self.body, [operand.mapped for operand in inputs])
        results = self.round(
            [control.var for control in controls],
            lambda: mapped_as(map_lanes(self.body, lanes, inputs), mapped, lanes),
        )
        return list(map(Batched, results, mapped))

    def thread(
        self, operands: Sequence[Var], state: Sequence[Var], threading: Threading
    ) -> tuple[list[Var], list[Var]]:
        def threaded() -> list[Var]:
            outputs, after = threading.through(self.body, operands[self.controls :], state)
            return outputs + after

        results, after = chunks(
            self.round(operands[: self.controls], threaded), len(self.body.outputs)
        )
        return results, after


@dataclass(frozen=True)
class Remat(Recomputed):
    #: Whether this is the second run, which a compiler must not merge with the first.
    is_repeat: bool = False

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        return interpret(self.body, operands)

    def again(self) -> "Remat":
        return replace(self, is_repeat=True)


@dataclass(frozen=True)
class Sized(Recomputed):
    """Runs its body with the dimension named by `binds` set to the value of the first operand."""

    controls = 1

    def infer(self, *operands: Spec) -> list[Spec]:
        self.require("the size", operands[:1], [Spec((), dtypes.INT64)])
        return super().infer(*operands)

    def evaluate(self, size: NumPyArray, *operands: NumPyArray) -> list[NumPyArray]:
        return interpret(specialize(self.body, {self.binds: int(size)}), operands)


#: The length of the scans in a replay.
STEPS = dims.run_time_size("steps")


@dataclass(frozen=True)
class Replay(Sized):
    """Replays a while loop as scans of length `STEPS`, which it binds to a count of at least 1.

    Any larger count must give the same results. No operand or result has the dimension `STEPS`, so
    nested loops leave no ragged residuals.
    """

    binds = str(STEPS)

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        largest = maximum(reduce_all("max", operands[0].var), 1)
        return super().batch(lanes, Batched(largest, False), *operands[1:])


def replay(count: Var, function: Callable[[], Sequence[Var]]) -> list[Var]:
    return Replay(Program((), (), ())).round([count], function)


def remat(fun: Callable[..., Any]) -> Callable[..., Any]:
    """Returns a version of `fun` whose intermediates reverse mode recomputes instead of storing.

    >>> float(fr.grad(fr.remat(lambda x: x**3))(2.0))
    12.0
    """

    @functools.wraps(fun)
    def recomputed(*args: Any, **kwargs: Any) -> Any:
        arrays, restore = arrays_in((args, kwargs))

        def of_arrays(*values: Any) -> Any:
            positional, named = restore(values)
            return keeping_writes(fun)(*positional, **named)

        body, captured = trace(of_arrays, arrays)
        primitive = Remat(replace(body, signature=None))
        return as_results(body, stage(lambda *x: bind(primitive, *x), arrays + captured))

    return recomputed

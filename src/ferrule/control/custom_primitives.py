"""The primitives behind `custom_jvp`, `custom_vjp` and `custom_transpose`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self

from ferrule import dtypes
from ferrule.control.carrier import Carrier, Threading, without_effects
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import RuleError, UnsupportedError
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import chunks, prune
from ferrule.ops.base import Batched, Operand, Tangent
from ferrule.ops.pointwise import total
from ferrule.ops.shape import instantiate, with_lanes
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build, inline
from ferrule.trace.interpreter import interpret
from ferrule.transforms.batch import map_lanes
from ferrule.transforms.jvp import push_forward
from ferrule.transforms.linearity import may_not_vanish
from ferrule.transforms.split import disentangle
from ferrule.transforms.transpose import pull_back


class OnDemand:
    """A program that is traced on first use, because a tangent map may call its own function."""

    def __init__(self, make: Callable[[], Program]) -> None:
        self.get = functools.cache(make)

    def __str__(self) -> str:
        return "on demand"


def forced(program: Program | OnDemand) -> Program:
    return program if isinstance(program, Program) else program.get()


def changed(
    program: Program | OnDemand, change: Callable[[Program], Program]
) -> Program | OnDemand:
    return (
        change(program) if isinstance(program, Program) else OnDemand(lambda: change(program.get()))
    )


def _batched(program: Program, lanes: Size, mapped: Sequence[bool]) -> Program:
    """Batches `program`: all outputs, the `mapped` inputs and any inputs beyond that mask."""
    mapped = [*mapped, *[True] * (len(program.inputs) - len(mapped))]
    specs = [
        Spec((lanes, *s.shape), s.dtype) if flag else s
        for s, flag in zip(program.input_specs, mapped, strict=True)
    ]

    def all_lanes(*inputs: Var) -> list[Var]:
        return [
            with_lanes(y, lanes)
            for y in map_lanes(program, lanes, list(map(Batched, inputs, mapped)))
        ]

    return build(all_lanes, specs)


@dataclass(frozen=True)
class Custom(Carrier):
    """Runs `body`. The first `captures` operands are captured values, and `rule` is a name."""

    rule: str
    body: Program
    captures: int

    def infer(self, *operands: Spec) -> list[Spec]:
        self.require("the operands", operands, self.body.input_specs)
        return self.body.output_specs

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        return interpret(self.body, operands)

    def thread(
        self, operands: Sequence[Var], state: Sequence[Var], threading: Threading
    ) -> tuple[list[Var], list[Var]]:
        """Threads the state through a separate copy of the body, since the rule has no state."""
        quiet = self.map_programs(lambda program: without_effects(program, threading.handles))
        effects = prune(without_effects(self.body, lambda each: not threading.handles(each)), [])
        return bind(quiet, *operands), threading.through(effects, operands, state)[1]


@dataclass(frozen=True)
class CustomDerivative(Custom):
    #: Maps the operands, the results and the arguments' tangents to the results' tangents.
    derivative: Program | OnDemand

    def _carried(self) -> dict[str, Program | tuple[Program, ...]]:
        return {"body": self.body}

    def specialized(
        self, on_sizes: Callable[[Any], Any], on_programs: Callable[[Program], Program]
    ) -> Self:
        return replace(
            self, body=on_programs(self.body), derivative=changed(self.derivative, on_programs)
        )

    def vanishes(self, zero: Sequence[bool]) -> bool:
        marks = iter(zero)
        marked = [dtypes.is_inexact(var.dtype) and not next(marks) for var in self.body.inputs]
        return not any(may_not_vanish(self.body, marked))

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[list[Var], list[Tangent]]:
        if any(tangents[: self.captures]):
            raise RuleError(
                f"the rule {self.rule} captures a value that is being differentiated",
                "Pass that value as an argument, so that the rule can give its derivative.",
            )
        results = self.differentiated_results(primals)
        seeds = map(instantiate, tangents[self.captures :], primals[self.captures :])
        found = inline(forced(self.derivative), [*primals, *results, *seeds])
        return results, [tangent if dtypes.is_inexact(tangent.dtype) else None for tangent in found]

    def differentiated_results(self, primals: Sequence[Var]) -> list[Var]:
        raise NotImplementedError

    def transpose(self, cotangents: Sequence[Tangent], *operands: Operand) -> list[Tangent]:
        """Transposes the body, which a tangent map applied to a tangent and so must be linear."""
        body = disentangle(without_effects(self.body), [isinstance(x, Spec) for x in operands])
        return pull_back(body, operands, cotangents)

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        mapped = [operand.mapped for operand in operands]
        with_seeds = mapped + [True] * len(self.body.outputs) + mapped[self.captures :]
        derivative = changed(self.derivative, lambda program: _batched(program, lanes, with_seeds))
        batched = replace(self, body=_batched(self.body, lanes, mapped), derivative=derivative)
        return [Batched(result, True) for result in bind(batched, *(x.var for x in operands))]


@dataclass(frozen=True)
class CustomJvp(CustomDerivative):
    def differentiated_results(self, primals: Sequence[Var]) -> list[Var]:
        """Binds this operation again, so that higher derivatives also use the rule."""
        return bind(self, *primals)


@dataclass(frozen=True)
class CustomVjp(CustomDerivative):
    """A custom derivative whose tangent map is a `Pullback`."""

    def differentiated_results(self, primals: Sequence[Var]) -> list[Var]:
        """Inlines the body, so that forward over reverse differentiates the rule's own code."""
        return inline(self.body, primals)


@dataclass(frozen=True)
class CustomTranspose(Custom):
    """A function with a custom transpose. It is linear in the operands after its captures."""

    #: Maps the captures and the results' cotangents to the cotangents of the other operands.
    transposed: Program

    def vanishes(self, zero: Sequence[bool]) -> bool:
        floats = sum(dtypes.is_inexact(var.dtype) for var in self.body.inputs[: self.captures])
        return all(zero[floats:])

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[list[Var], list[Tangent]]:
        (captured, arguments), (outer, own) = (
            chunks(primals, self.captures),
            chunks(tangents, self.captures),
        )
        quiet = self.map_programs(without_effects)
        terms: list[Sequence[Tangent]] = []
        if any(own):
            terms.append(bind(quiet, *captured, *map(instantiate, own, arguments)))
        if any(outer):
            terms.append(push_forward(quiet.body, primals, outer + [None] * len(own))[1])
        return bind(self, *primals), list(map(total, zip(*terms, strict=True)))

    def transpose(self, cotangents: Sequence[Tangent], *operands: Any) -> list[Tangent]:
        swapped = replace(self, body=self.transposed, transposed=self.body)
        seeds = map(instantiate, cotangents, self.body.output_specs)
        return [
            *[None] * self.captures,
            *bind(swapped, *_known(self.rule, operands[: self.captures]), *seeds),
        ]

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        return _batch_linear(self, self.captures, lanes, operands)


@dataclass(frozen=True)
class Pullback(Carrier):
    """The tangent map of a `custom_vjp`: a linear function of which only the transpose is known."""

    rule: str
    #: Maps the captures and the results' cotangents to the cotangents of the other operands.
    transposed: Program
    captures: int

    @property
    def has_effect(self) -> bool:
        return False

    def infer(self, *operands: Spec) -> list[Spec]:
        return self.transposed.input_specs[self.captures :]

    def refuse(self, *operands: Any, **unused: Any) -> NoReturn:
        raise RuleError(
            f"the custom_vjp rule {self.rule} has no forward mode",
            "Use grad, vjp or jacrev, or write the rule with custom_jvp.",
        )

    evaluate = jvp = thread = refuse

    def vanishes(self, zero: Sequence[bool]) -> bool:
        return True

    def transpose(self, cotangents: Sequence[Tangent], *operands: Any) -> list[Tangent]:
        seeds = map(instantiate, cotangents, self.infer())
        found = inline(self.transposed, [*_known(self.rule, operands[: self.captures]), *seeds])
        return [*[None] * self.captures, *found]

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        return _batch_linear(self, self.captures, lanes, operands)


def _known(rule: str, captured: Sequence[Operand]) -> list[Var]:
    if not all(isinstance(value, Var) for value in captured):
        raise UnsupportedError(
            f"{rule} captures a linear value (one that is being transposed)",
            "Pass that value as an argument.",
        )
    return [value for value in captured if isinstance(value, Var)]


def _batch_linear(
    primitive: Carrier, captures: int, lanes: Size, operands: Sequence[Batched]
) -> list[Batched]:
    captured, arguments = chunks(operands, captures)
    batched = primitive.map_programs(
        lambda program: _batched(program, lanes, [x.mapped for x in captured])
    )
    results = bind(batched, *(x.var for x in captured), *(with_lanes(x, lanes) for x in arguments))
    return [Batched(result, True) for result in results]

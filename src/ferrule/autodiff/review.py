"""Checks at run time a derivative that passes through the factors of a degenerate matrix.

The derivative rules of `eigh`, `eig` and `svd` divide by the gaps between values, and that of `qr`
divides by its pivots. Whether a zero gap matters depends on the tangent and on how the function
uses the factors. So at a zero gap the derivative is recomputed from other, equally valid factors,
and the call raises if the two disagree. The check never changes a result.
"""

import functools
from collections.abc import Callable, Sequence
from itertools import chain, compress
from typing import Any

import ml_dtypes
import numpy as np

from ferrule import dtypes
from ferrule.autodiff.degeneracy import Trial, in_another_basis, is_degenerate
from ferrule.autodiff.suspects import suspects
from ferrule.composites.base import traced_all, values
from ferrule.composites.factorizations import Qr, WithVectors
from ferrule.composites.spectra import Svd
from ferrule.control.carrier import Threading, without_effects
from ferrule.control.checks import require
from ferrule.control.scan import scan_over
from ferrule.control.switch import choose
from ferrule.errors import DerivativeError
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks, expand, prune
from ferrule.ops.base import Operand
from ferrule.ops.complexes import conjugate
from ferrule.ops.elementwise import bitwise_or
from ferrule.ops.pointwise import Detach
from ferrule.ops.shape import instantiate
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build, constant, located
from ferrule.trace.running import stage
from ferrule.trace.tracer import Traced, Tracer
from ferrule.transforms.jvp import push_forward
from ferrule.transforms.split import disentangle
from ferrule.transforms.transpose import pull_back

#: Maps a suspect factorization, its matrix and a scalar state to all factors and the new state.
Handler = Callable[[Equation, WithVectors, Var, Var], tuple[Sequence[Var], Var]]


class Review:
    """Checks the derivative of a program's first `count` outputs in its `varying` inputs."""

    def __init__(self, program: Program, varying: Sequence[bool], count: int) -> None:
        self.program, self.varying, self.count = program, varying, count
        self.suspects = suspects(program, varying, program.outputs[:count])
        #: The types of the factors that are saved for the check, so that it need not recompute
        #: them.
        self.saved: dict[Var, list[Spec]] = {}

    def watched(self) -> Program:
        """Returns the program with extra outputs: a flag for degeneracy, and the saved factors."""
        if not self.suspects:
            return self.program
        outermost = {var for equation in self.program.equations for var in equation.results}
        factors: list[Var] = []

        def watch(equation: Equation, kind: WithVectors, a: Var, flag: Var) -> Any:
            results = bind(kind, a)
            fixed = list(map(Detach(), results))
            if equation.results[0] in outermost:
                self.saved[equation.results[0]] = [x.spec for x in results]
                factors.extend(fixed)
            return results, bitwise_or(flag, is_degenerate(kind, traced_all(fixed)).value)

        def with_evidence(*inputs: Var) -> list[Var]:
            outputs, flag = self._through(watch, inputs, constant(False))
            return outputs + flag + factors

        return build(with_evidence, self.program.input_specs)

    def check(
        self,
        operands: Sequence[Any],
        evidence: Sequence[Any],
        seeds: Sequence[Any],
        found: Sequence[Any],
        reverse: bool,
    ) -> None:
        """Adds a run-time check that other valid factors also give `found` for these `seeds`."""
        if not self.suspects:
            return

        def checked(*inputs: Var) -> list[Var]:
            known, (flag, *saved), given, results = chunks(
                inputs, len(operands), len(evidence), len(seeds)
            )

            def step(_: list[Var], trial: list[Var]) -> tuple[list[Var], list[Var]]:
                derivative = self._backward if reverse else self._forward
                return [], derivative([*known, *trial, *saved], given)

            def compare() -> list[Var]:
                _, others = scan_over(
                    step, [], [constant(np.array(list(Trial), np.int32))], len(Trial)
                )
                for result, trials in zip(results, others, strict=False):
                    if dtypes.is_inexact(result.dtype):
                        agrees = _agrees(Tracer(result), Tracer(trials))
                        require(agrees.value, DerivativeError, self._message())
                return []

            with located(self.suspects[0].location):
                return choose(flag, [list, compare])

        stage(checked, [*operands, *evidence, *seeds, *found])

    def _message(self) -> str:
        kinds = dict.fromkeys(equation.primitive for equation in self.suspects)
        causes = dict.fromkeys(
            "a matrix of lower rank"
            if isinstance(kind, Qr)
            else f"a repeated {'or zero singular value' if isinstance(kind, Svd) else 'eigenvalue'}"
            for kind in kinds
        )
        return (
            f"{' or '.join(dict.fromkeys(kind.name for kind in kinds))}: at {' or '.join(causes)}, "
            "this derivative depends on vectors that are not unique. Move the matrix off that "
            "point, or give a smooth function of the factors its own rule with custom_jvp"
        )

    def _through(
        self, handler: Handler, inputs: Sequence[Var], flag: Var
    ) -> tuple[list[Var], list[Var]]:
        """Appends the program, with `handler` in place of each suspect."""
        marked = {equation.results[0] for equation in self.suspects}

        def each(equation: Equation, operands: Sequence[Var], state: Sequence[Var]) -> list[Var]:
            primitive = equation.primitive
            if equation.results[0] not in marked:
                return [*bind(primitive, *operands), *state]
            assert isinstance(primitive, WithVectors)
            results, flag = handler(equation, primitive.whole, *operands, *state)
            return [*results[: len(equation.results)], flag]

        threading = Threading(lambda primitive: isinstance(primitive, WithVectors), each)
        return threading.through(self.program, inputs, [flag])

    @functools.cached_property
    def _alternative(self) -> Program:
        """The program with other valid factors. It also takes a `Trial` and the saved factors."""

        def outputs(*inputs: Var) -> list[Var]:
            own, (trial,), *groups = chunks(
                inputs, len(self.program.inputs), 1, *map(len, self.saved.values())
            )
            saved = dict(zip(self.saved, groups, strict=False))

            def replace(equation: Equation, kind: WithVectors, a: Var, flag: Var) -> Any:
                factors = traced_all(saved.get(equation.results[0]) or bind(kind, Detach()(a)))
                return values(in_another_basis(kind, Tracer(a), factors, Tracer(flag))), flag

            return self._through(replace, own, trial)[0][: self.count]

        specs = [*self.program.input_specs, Spec((), dtypes.INT32), *chain(*self.saved.values())]
        return prune(without_effects(build(outputs, specs)))

    def _forward(self, known: Sequence[Var], seeds: Sequence[Var]) -> list[Var]:
        tangents = expand(seeds, self.varying) + [None] * (len(known) - len(self.varying))
        results, found = push_forward(self._alternative, known, tangents)
        return list(map(instantiate, found, results))

    def _backward(self, known: Sequence[Var], seeds: Sequence[Var]) -> list[Var]:
        specs = list(compress(self.program.input_specs, self.varying))
        joint = build(
            lambda *inputs: self._forward(*chunks(inputs, len(known))),
            [*(x.spec for x in known), *specs],
        )
        linear = without_effects(disentangle(joint, [False] * len(known) + [True] * len(specs)))
        flows = [dtypes.is_inexact(spec.dtype) for spec in joint.output_specs]
        operands: list[Operand] = [*known, *specs]
        found = pull_back(linear, operands, expand(map(conjugate, seeds), flows))
        terms = map(instantiate, expand(found[len(known) :], self.varying), known)
        return list(map(conjugate, terms))


def _agrees(found: Traced, trials: Traced) -> Traced:
    rounding = float(ml_dtypes.finfo(found.dtype).eps)
    dtype = dtypes.widened(found.dtype)
    found, (plain, nudged, whole) = found.astype(dtype), trials.astype(dtype)
    size = _largest(plain)
    # The nudged trial estimates the rounding noise, even for a derivative that should be 0. The
    # estimate is capped, so that it cannot excuse a result that rounding has ruined.
    noise = np.minimum(16 * _largest(nudged - plain), rounding**0.25 * np.maximum(size, 1))
    allowed = rounding ** (1 / 3) * size
    is_plain = (found == plain) | (abs(found - plain) <= allowed + noise)
    return is_plain.all() | (abs(found - whole) <= allowed).all()


def _largest(x: Traced) -> Traced:
    return np.where(np.isfinite(x), abs(x), 0).max(initial=0)

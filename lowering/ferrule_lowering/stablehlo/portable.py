"""Normalizes a program to the form that its portable text shows.

Reading that text gives a program in the same form, so a round trip writes the same bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ferrule import dtypes
from ferrule.control.checks import Failure, with_status
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ops.pointwise import Pointwise, scale
from ferrule.ops.shape import DimensionSize, known_value
from ferrule.spec import Spec
from ferrule.trace.builder import Rule
from ferrule.transforms.rewrite import apply_rules
from ferrule.transforms.simplify import simplify
from ferrule_lowering.decompose import guards, inlining, matrices, narrow, ordering, parts, slices
from ferrule_lowering.decompose.functions import absorbing_product
from ferrule_lowering.rules import on
from ferrule_lowering.stablehlo.write.pointwise import composition
from ferrule_lowering.stablehlo.write.sizes import folded_size
from ferrule_lowering.target import Machine


def portable_form(
    program: Program, spellings: Sequence[Rule] | None = None
) -> tuple[Program, list[Failure]]:
    spellings = spellings or [spell_exactly, _settle_scale, guards.guard_integer_division]
    checked, failures = with_status(inlining.inline_remat(_without_single_bits(program)))
    plain = simplify(apply_rules(checked, *spellings))
    if any(isinstance(equation.primitive, DimensionSize) for equation in plain.walk()):
        plain = simplify(apply_rules(plain, _fold_sizes))
    return plain, failures


def _without_single_bits(program: Program) -> Program:
    """Lowers a program with 1-bit integers, which StableHLO lacks, as it would be for a target."""
    values = chain(program.inputs, (var for each in program.walk() for var in each.results))
    if all(dtypes.bit_width(var.dtype) > 1 for var in values):
        return program
    plain = apply_rules(program, inlining.decompose(), slices.slice_by_indices)
    plain = apply_rules(
        plain, matrices.own_factorizations(Machine("")), matrices.fourier_as_products
    )
    plain = apply_rules(plain, narrow.compute_widened, ordering.complex_product_as_running)
    return parts.without_special_dtypes(plain)


def spell_exactly(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
    function = composition(equation.primitive, operands[0].dtype) if operands else None
    return [function(*operands)] if function else None


@dataclass(frozen=True)
class _SettledScale(Pointwise):
    """A `scale` that the last simplification does not turn into a plain product.

    Inlining `remat` can reveal a constant factor. `scale` would then become a plain product, which
    may be -0 where `jit` gives 0.
    """

    @property
    def name(self) -> str:
        return scale.name

    def infer(self, x: Spec, y: Spec) -> Spec:
        return x

    def simplify(self, *operands: Var) -> Var | None:
        known = [value for value in map(known_value, operands) if value is not None]
        if len(known) == 2 or any(np.isfinite(value).all() and value.all() for value in known):
            return absorbing_product(*operands)
        return super().simplify(*operands)


@on(scale)
def _settle_scale(primitive: Primitive, x: Var, y: Var) -> Var:
    return _SettledScale()(x, y)


def _fold_sizes(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
    size = folded_size(equation.primitive, operands)
    return [size] if size else None

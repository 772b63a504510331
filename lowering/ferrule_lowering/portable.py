"""Brings a program into the form that its portable text shows.

Reading that text gives a program in the same form, which is why it is written to the same bytes.
"""

from collections.abc import Sequence
from itertools import chain

from ferrule import dtypes
from ferrule.control.checks import Failure, with_status
from ferrule.ir import Equation, Program, Var
from ferrule.ops.shape import DimensionSize
from ferrule.spec import is_static
from ferrule.trace.builder import Function, build, inline
from ferrule.transforms.rewrite import apply_rules
from ferrule.transforms.simplify import simplify
from ferrule_lowering.legalize import arithmetic, inlining, matrices, narrow, ordering, parts
from ferrule_lowering.machine import Machine
from ferrule_lowering.stablehlo.named import decomposition
from ferrule_lowering.stablehlo.pointwise import composition
from ferrule_lowering.stablehlo.sizes import folded_size


def portable_form(program: Program) -> tuple[Program, list[Failure]]:
    checked, failures = with_status(inlining.inline_remat(_without_single_bits(program)))
    plain = simplify(apply_rules(checked, _spell_out, arithmetic.guard_integer_division))
    if any(isinstance(equation.primitive, DimensionSize) for equation in plain.walk()):
        plain = simplify(apply_rules(plain, _fold_sizes))
    return plain, failures


def _without_single_bits(program: Program) -> Program:
    """StableHLO has no integer of one bit, so such a program is written as targets get it."""
    values = chain(program.inputs, (var for each in program.walk() for var in each.results))
    if all(dtypes.bit_width(var.dtype) > 1 for var in values):
        return program
    plain = apply_rules(program, inlining.decompose())
    plain = apply_rules(
        plain, matrices.own_factorizations(Machine("")), matrices.fourier_as_products
    )
    plain = apply_rules(plain, narrow.compute_widened, ordering.complex_product_as_running)
    return parts.without_special_dtypes(plain)


def _spell_out(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
    primitive = equation.primitive
    single = composition(primitive, operands[0].dtype) if operands else None
    function: Function | None = (lambda *inputs: [single(*inputs)]) if single else None
    if not all(is_static(var.shape) for var in (*operands, *equation.results)):
        function = function or decomposition(primitive)
    if function is None:
        return None
    body = build(function, [operand.spec for operand in operands])
    return inline(apply_rules(body, _spell_out, arithmetic.guard_integer_division), operands)


def _fold_sizes(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
    size = folded_size(equation.primitive, operands)
    return [size] if size else None

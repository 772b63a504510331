"""In unversioned text, derivatives had no checks, and higher ones had no terms for a zero norm."""

from collections.abc import Sequence

from ferrule.control.checks import Check
from ferrule.errors import DerivativeError
from ferrule.ir import Equation, Var
from ferrule.ops.base import Operation
from ferrule.ops.elementwise import greater_equal
from ferrule.ops.pointwise import Select, add, negative, subtract
from ferrule.ops.shape import Reverse, is_all, zeros
from ferrule.trace.builder import producer
from ferrule_lowering.migration.entries import formerly
from ferrule_lowering.rules import on


@formerly
@on(Check)
def unchecked_derivatives(check: Check, *operands: Var) -> list[Var] | None:
    """Drops a derivative's check. The work that only feeds the check then becomes dead code."""
    return [] if check.error is DerivativeError else None


#: A no-op that tags the zeros made by `without_kink_terms`, which must leave other zeros alone.
#: Simplification removes it.
_GONE = Reverse(())


def _is_gone(x: Var) -> bool:
    return (source := producer(x)) is not None and source.primitive == _GONE


@formerly
def without_kink_terms(equation: Equation, operands: Sequence[Var]) -> list[Var] | None:
    """Assumes that no norm is 0, and removes the terms that then vanish."""
    primitive, gone = equation.primitive, list(map(_is_gone, operands))
    if primitive == greater_equal and is_all(operands[0], 0):
        return [_GONE(zeros(equation.results[0]))]
    if not any(gone) or not isinstance(primitive, Operation) or len(equation.results) != 1:
        return None
    is_zero = [flag or is_all(x, 0) for flag, x in zip(gone, operands, strict=True)]
    nothing = _GONE(zeros(equation.results[0]))
    if isinstance(primitive, Select):
        if is_zero[2] and (gone[0] or is_zero[1]):
            return [nothing]
        return [operands[2]] if gone[0] else None
    if primitive in (add, subtract) and not all(gone):
        x, y = operands
        return [x if gone[1] else y if primitive == add else negative(y)]
    terms = [
        flag for flag, x in zip(is_zero, operands, strict=True) if x.dtype == operands[0].dtype
    ]
    return [nothing] if primitive.vanishes(terms) else None

"""Derivatives of factorizations had no checks."""

from ferrule.control.checks import Check
from ferrule.errors import DerivativeError
from ferrule.ir import Var
from ferrule_lowering.legalize.rules import on
from ferrule_lowering.migration.entries import formerly


@formerly
@on(Check)
def unchecked_derivatives(check: Check, *operands: Var) -> list[Var] | None:
    """No result depends on what such a check reads, so that goes with it."""
    return [] if check.error is DerivativeError else None

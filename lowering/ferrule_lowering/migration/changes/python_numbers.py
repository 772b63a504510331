"""In unversioned text, Python's operators on traced Python numbers had no checks."""

from ferrule.control.checks import Check
from ferrule.errors import CheckError
from ferrule.ir import Var
from ferrule.trace.intervals import CHECK_PREFIX
from ferrule_lowering.migration.entries import formerly
from ferrule_lowering.rules import on


@formerly
@on(Check)
def unchecked_numbers(check: Check, *operands: Var) -> list[Var] | None:
    """Drops Ferrule's checks on Python numbers. A user's check is a `CheckError`, and is kept."""
    is_ours = check.error is not CheckError and check.message.startswith(CHECK_PREFIX)
    return [] if is_ours else None

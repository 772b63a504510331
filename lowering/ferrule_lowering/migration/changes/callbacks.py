"""In unversioned text, a callback was identified by its name alone, with no source hash."""

from dataclasses import replace

from ferrule.ir import Var
from ferrule.trace.builder import bind
from ferrule_lowering.migration.entries import formerly
from ferrule_lowering.rules import on
from ferrule_lowering.stablehlo.write.foreign import AbsentCode


@formerly
@on(AbsentCode)
def without_hash(code: AbsentCode, *operands: Var) -> list[Var] | None:
    return bind(replace(code, source=""), *operands) if code.kind == "callback" else None

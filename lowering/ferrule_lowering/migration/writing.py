"""Writes a program in the form of unversioned text.

That text had no named composite for an elementwise function, a narrow sum, or anything of symbolic
size. Their decompositions were inlined, and simplified with the rest of the program.
"""

import importlib
import math
import pkgutil
from collections.abc import Callable, Sequence
from typing import Any

from ferrule.composites.base import Composite
from ferrule.composites.matrices import MatrixOperation
from ferrule.ir import Equation, Primitive, Program, Signature, Var
from ferrule.ops import elementwise as ops
from ferrule.ops.running import Recurrence, Running
from ferrule.spec import Spec
from ferrule.trace.builder import Function, build, inline
from ferrule.transforms.rewrite import apply_rules
from ferrule_lowering.decompose.functions import absorbing_product
from ferrule_lowering.decompose.guards import guard_integer_division
from ferrule_lowering.decompose.running import in_order
from ferrule_lowering.migration import changes
from ferrule_lowering.migration.entries import FORMER_DECOMPOSITIONS
from ferrule_lowering.stablehlo.portable import portable_form, spell_exactly
from ferrule_lowering.stablehlo.write.composites import PortableWriter, size_names
from ferrule_lowering.stablehlo.write.decompositions import decomposition
from ferrule_lowering.stablehlo.write.module import write_portable
from ferrule_lowering.stablehlo.write.writer import Value

for _module in pkgutil.iter_modules(changes.__path__, f"{changes.__name__}."):
    importlib.import_module(_module.name)

_SPELLED_OUT: dict[str, Callable[..., Var]] = {
    "scale": absorbing_product,
    "log2": lambda x: ops.divide(ops.log(x), math.log(2)),
    "log10": lambda x: ops.divide(ops.log(x), math.log(10)),
}


def _former_decomposition(primitive: Primitive, specs: Sequence[Spec]) -> Function | None:
    today = decomposition(primitive, specs)
    if today and (former := FORMER_DECOMPOSITIONS.get(type(primitive))):
        return lambda *operands: primitive.listed(former(primitive, *operands))
    if isinstance(primitive, Running | Recurrence):
        return lambda *operands: [in_order(primitive, *operands)]
    return today if isinstance(primitive, Composite | MatrixOperation) else None


def _in_its_place(primitive: Primitive, specs: Sequence[Spec]) -> Function | None:
    """Returns what unversioned text inlined for an operation that it did not name, or None."""
    if primitive.name in _SPELLED_OUT:
        return lambda *operands: [_SPELLED_OUT[primitive.name](*operands)]
    if primitive in (ops.erf, ops.normal_cdf):
        return decomposition(primitive, specs)
    function = _former_decomposition(primitive, specs)
    return function if function and size_names(primitive, specs) else None


def _spell_out(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
    specs = [operand.spec for operand in operands]
    if (function := _in_its_place(equation.primitive, specs)) is None:
        return spell_exactly(equation, operands)
    body = apply_rules(build(function, specs), _spell_out, guard_integer_division)
    return inline(body, operands)


class UnversionedWriter(PortableWriter):
    def decomposition(self, primitive: Primitive, specs: Sequence[Spec]) -> Function | None:
        return _former_decomposition(primitive, specs)

    def equation(self, primitive: Primitive, operands: Sequence[Value]) -> Any:
        if (function := _in_its_place(primitive, [x.spec for x in operands])) is None:
            return super().equation(primitive, operands)
        results = self.compose_many(function, *operands)
        return results if primitive.multiple_results else results[0]


def possible_writers(version: int | None) -> list[type[PortableWriter]]:
    """Returns the writers whose decompositions a text of this version may contain."""
    return [PortableWriter] if version else [UnversionedWriter, PortableWriter]


def former_text(program: Program, signature: Signature) -> str:
    """Returns a program's unversioned text. Its integer divisions must already be guarded."""
    plain, failures = portable_form(program, [_spell_out])
    return write_portable(plain, signature, failures, UnversionedWriter({}))

"""Rounds the operands of products on request, so that tensor cores can take them."""

from ferrule import dtypes
from ferrule.ir import Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import convert
from ferrule.trace.builder import Rule
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine


def round_factors(machine: Machine) -> Rule:
    @on(DotGeneral)
    def rule(product: DotGeneral, *operands: Var) -> Var | None:
        if operands[0].dtype != dtypes.FLOAT32:
            return None
        narrow = dtypes.BFLOAT16 if machine.products == "bfloat16" else dtypes.FLOAT16
        return product(*(convert(convert(x, narrow), x.dtype) for x in operands))

    return rule

"""Outside StableHLO's own operations, unsigned types and bfloat16 pass as signed integers."""

import numpy as np

from ferrule.dtypes import BFLOAT16, DType
from ferrule.ops.pointwise import Bitcast
from ferrule.spec import Spec
from ferrule_lowering.stablehlo.write.syntax import element_type
from ferrule_lowering.stablehlo.write.writer import Value, Writer, literal


def signless(dtype: DType) -> DType:
    return np.dtype(f"i{dtype.itemsize}") if dtype.kind == "u" or dtype == BFLOAT16 else dtype


def signless_type(dtype: DType) -> str:
    return element_type(signless(dtype))


def signless_spec(spec: Spec) -> Spec:
    return Spec(spec.shape, signless(spec.dtype))


def restored(writer: Writer, x: Value, dtype: DType) -> Value:
    if x.spec.dtype == dtype:
        return x
    if x.literal is not None:
        return literal(x.literal.view(dtype), Spec(x.spec.shape, dtype))
    return writer.compose(Bitcast(dtype), x)


def as_signless(writer: Writer, x: Value) -> Value:
    return restored(writer, x, signless(x.spec.dtype))

"""The name of each elementwise primitive in StableHLO, and in the dialects of our kernels."""

from typing import NamedTuple

from ferrule.dtypes import DType, is_float
from ferrule.errors import UnsupportedError


class Spelling(NamedTuple):
    stablehlo: str
    floats: str = ""
    signed: str = ""
    #: Also for booleans. Empty if it is the same as for signed integers.
    unsigned: str = ""


def _comparison(direction: str, floats: str, signed: str, unsigned: str) -> Spelling:
    integers = (f"arith.cmpi {predicate}," for predicate in (signed, unsigned))
    return Spelling(f"compare {direction},", f"arith.cmpf {floats},", *integers)


# Legalization replaces every primitive that has no kernel spelling here before code generation.
SPELLINGS = {
    "add": Spelling("add", "arith.addf", "arith.addi"),
    "subtract": Spelling("subtract", "arith.subf", "arith.subi"),
    "multiply": Spelling("multiply", "arith.mulf", "arith.muli"),
    "divide": Spelling("divide", "arith.divf", "arith.divsi", "arith.divui"),
    "fmod": Spelling("remainder", "", "arith.remsi", "arith.remui"),
    "negative": Spelling("negate", "arith.negf"),
    "absolute": Spelling("abs", "math.absf", "math.absi"),
    "sign": Spelling("sign"),
    "maximum": Spelling("maximum", "arith.maximumf", "arith.maxsi", "arith.maxui"),
    "minimum": Spelling("minimum", "arith.minimumf", "arith.minsi", "arith.minui"),
    "floor": Spelling("floor", "math.floor"),
    "ceil": Spelling("ceil", "math.ceil"),
    "rint": Spelling("round_nearest_even", "math.roundeven"),
    "sqrt": Spelling("sqrt", "math.sqrt"),
    "power": Spelling("power"),
    "exp": Spelling("exponential"),
    "expm1": Spelling("exponential_minus_one"),
    "log": Spelling("log"),
    "log1p": Spelling("log_plus_one"),
    "sin": Spelling("sine"),
    "cos": Spelling("cosine"),
    "tanh": Spelling("tanh", "math.tanh"),
    "logistic": Spelling("logistic"),
    "arctan2": Spelling("atan2"),
    "bitwise_and": Spelling("and", signed="arith.andi"),
    "bitwise_or": Spelling("or", signed="arith.ori"),
    "bitwise_xor": Spelling("xor", signed="arith.xori"),
    "invert": Spelling("not"),
    "left_shift": Spelling("shift_left", signed="arith.shli"),
    "right_shift": Spelling("shift_right_arithmetic", "", "arith.shrsi", "arith.shrui"),
    "equal": _comparison("EQ", "oeq", "eq", "eq"),
    "not_equal": _comparison("NE", "une", "ne", "ne"),
    "less": _comparison("LT", "olt", "slt", "ult"),
    "less_equal": _comparison("LE", "ole", "sle", "ule"),
    "greater": _comparison("GT", "ogt", "sgt", "ugt"),
    "greater_equal": _comparison("GE", "oge", "sge", "uge"),
}


def arithmetic_name(operation: str, dtype: DType) -> str:
    if not (spelling := SPELLINGS.get(operation)):
        raise UnsupportedError(f"a kernel has no code for {operation}")
    if is_float(dtype):
        return spelling.floats
    return spelling.signed if dtype.kind == "i" else spelling.unsigned or spelling.signed

"""Proves that masked (hidden) keys change no result, so that attention can skip them.

This is an abstract interpretation of each value at the hidden keys. The kernel still visits the
first hidden key, which stands in for the rest in case they are all NaN.
"""

from enum import Enum, auto
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import Convert, Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, Reshape, Transpose
from ferrule_lowering.barriers import Barrier
from ferrule_lowering.kernels.block_split import Split

WIDE_FLOATS = dtypes.FLOAT32, dtypes.FLOAT64


class Fact(Enum):
    """What is known of a value at the hidden keys. A NumPy scalar is a fact too: a constant."""

    #: The same for all hidden keys.
    SAME = auto()
    #: `SAME`, and either -inf or NaN.
    LEAST = auto()
    #: `SAME`, and either 0 or NaN.
    VOID = auto()
    #: The masked scores: each query has a moderate score, and its hidden scores are far lower.
    FAR = auto()
    #: `PEAK` is the maximum of the `FAR` scores, and `SHIFTED` is the scores minus `PEAK`.
    PEAK = auto()
    SHIFTED = auto()
    #: `SHARES` is `exp(SHIFTED)`, 0 at hidden keys. `TOTAL` is its sum, which is at least 1.
    SHARES = auto()
    TOTAL = auto()


def factors_of_hidden_zeros(
    body: Program, split: Split, keys: dict[Var, int], given: dict[Var, Any]
) -> list[Var] | None:
    """Returns the values that multiply the hidden keys' zeros, and so must be finite.

    Returns None if the hidden keys could affect a result.
    """
    facts, factors, in_step = dict(given), [], set(map(id, split.step))
    for equation in body.equations:
        primitive, operands, results, _ = equation
        own, result = [facts.get(x) for x in operands], results[0]
        is_along_keys = id(equation) in in_step and not keys.keys().isdisjoint(operands)
        if result in given:
            continue
        if not (is_along_keys and isinstance(primitive, Reduce | DotGeneral)):
            fact = _fact(equation, own)
            facts[result] = Fact.SAME if fact is None and _is_spread(equation, keys) else fact
        elif isinstance(primitive, Reduce) and result not in keys:
            facts[result] = _reduced(primitive.kind, own[0])
            if facts[result] is None:
                return None
        # As in the keys' gradient, whose other factor is the same for all keys.
        elif result in keys:
            is_void = any(
                _is_void(fact) for x, fact in zip(operands, own, strict=True) if x in keys
            )
            facts[result] = Fact.VOID if is_void and not keys.keys() >= set(operands) else None
        else:
            others = [x for x, fact in zip(operands, own[::-1], strict=True) if _is_void(fact)]
            if not others or others[0] in split.axes:
                return None
            factors.append(others[0])
    stored = [y for y in body.outputs if y in split.axes]
    are_sums_void = all(facts.get(y) is Fact.VOID for y in split.sums if y in keys)
    return factors if are_sums_void and keys.keys().isdisjoint(stored) else None


def _is_spread(equation: Equation, keys: dict[Var, int]) -> bool:
    primitive, operands, results, _ = equation
    return isinstance(primitive, Broadcast) and results[0] in keys and operands[0] not in keys


def _is_known(fact: Any) -> bool:
    return isinstance(fact, np.generic)


def _is_zero(fact: Any) -> bool:
    return fact is Fact.SHARES or (_is_known(fact) and fact == 0)


def _is_void(fact: Any) -> bool:
    return fact is Fact.VOID or _is_zero(fact)


def _is_same(fact: Any) -> bool:
    return fact is not None and fact is not Fact.FAR and fact is not Fact.SHIFTED


def _reduced(kind: str, fact: Any) -> Fact | None:
    if kind == "max" and fact is Fact.FAR:
        return Fact.PEAK
    if kind == "sum" and _is_void(fact):
        return Fact.TOTAL if fact is Fact.SHARES else Fact.SAME
    return Fact.SAME if kind in ("max", "min") and _is_same(fact) else None


def _fact(equation: Equation, facts: list[Any]) -> Any:
    primitive, dtype = equation.primitive, equation.results[0].dtype
    if isinstance(primitive, Constant):
        return None if primitive.value.ndim else primitive.value[()]
    if isinstance(primitive, Barrier | Broadcast | Reshape | Transpose):
        return facts[0]
    if not isinstance(primitive, Pointwise):
        return None
    if all(fact is Fact.SHARES or _is_known(fact) for fact in facts):
        pairs = zip(equation.operands, facts, strict=True)
        values = (np.array(0 if fact is Fact.SHARES else fact, x.dtype) for x, fact in pairs)
        with np.errstate(all="ignore"):
            return np.asarray(primitive.evaluate(*values))[()]
    is_exact = dtype in WIDE_FLOATS and dtype.itemsize >= equation.operands[0].dtype.itemsize
    is_kept = is_exact or (dtypes.is_float(dtype) and facts[0] in (Fact.LEAST, Fact.VOID))
    if isinstance(primitive, Convert) and is_kept:
        return facts[0]
    found = _combined(primitive.name, dtype, *facts)
    return Fact.SAME if found is None and all(map(_is_same, facts)) else found


def _combined(name: str, dtype: dtypes.DType, *facts: Any) -> Any:
    match name, *facts:
        case "select", test, yes, no if _is_known(test):
            return yes if test else no
        case "select", _, yes, no if _is_zero(yes) and _is_zero(no):
            return dtype.type(0)
        case "bitwise_or", *_ if any(_is_known(fact) and fact is np.True_ for fact in facts):
            return np.True_
        case "subtract", Fact.FAR, Fact.PEAK:
            return Fact.SHIFTED
        case "exp", Fact.SHIFTED:
            return Fact.SHARES
        case "exp", Fact.FAR:
            return dtype.type(0)
        case "divide", top, Fact.TOTAL if _is_zero(top):
            return dtype.type(0)
        case "equal", Fact.FAR, Fact.PEAK:
            return np.False_
        case "equal", Fact.PEAK, other if _is_known(other) and np.isinf(other):
            return np.False_
        case "equal", Fact.TOTAL, other if _is_zero(other):
            return np.False_
        case "add" | "subtract", Fact.LEAST, other if _is_same(other):
            return Fact.LEAST
        case "exp", Fact.LEAST:
            return Fact.VOID
        case "divide" | "multiply" | "rounded_product", x, y if _is_void(x) and _is_same(y):
            return Fact.VOID
    return None

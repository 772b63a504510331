"""Finds the keys that a block of queries need not visit, as a mask hides them from all.

The first of the hidden keys stays, and stands for the rest. That changes no result if, along the
hidden keys, each value that is reduced is the same for all, and each that is summed is 0 or NaN.
"""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ferrule import dtypes
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import bitwise_xor, equal, minimum
from ferrule.ops.pointwise import Convert, Select, add, convert, select, subtract
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, Reshape, Transpose, iota, size_value
from ferrule.trace.builder import build
from ferrule_lowering.barriers import Barrier
from ferrule_lowering.kernels.block_split import Split, summed_axes
from ferrule_lowering.kernels.lanes import AxisClasses


class _Tail(Enum):
    """What a value is along the hidden keys. It is the same for all of them."""

    ANY = auto()
    #: -inf or NaN.
    LEAST = auto()
    #: 0 or NaN.
    ZERO = auto()


class Masking(NamedTuple):
    mask: Var
    #: The value of the mask where a key is seen.
    seen: bool
    #: The axis of the keys, for each value that has it.
    keys: dict[Var, int]
    #: What the hidden zeros are multiplied by, which must be finite.
    factors: list[Var]


def find_masking(body: Program, split: Split) -> Masking | None:
    sources = {y: each for each in body.equations for y in each.results}

    def origin(x: Var) -> Var:
        while (source := sources.get(x)) and isinstance(source.primitive, Broadcast | Reshape):
            x = source.operands[0]
        return x

    def is_least(x: Var) -> bool:
        source = sources.get(origin(x))
        constant = source and source.primitive
        return isinstance(constant, Constant) and bool(np.all(constant.value == -np.inf))

    for equation in split.step:
        if not isinstance(equation.primitive, Select) or not dtypes.is_float(
            equation.results[0].dtype
        ):
            continue
        condition, yes, no = equation.operands
        mask = origin(condition)
        if (
            mask in body.inputs
            and mask in split.axes
            and mask.ndim == 2
            and (is_least(yes) or is_least(no))
        ):
            keys = _keys(split, mask)
            factors = _factors(body, split, equation, keys) if keys else None
            if factors is not None:
                return Masking(mask, is_least(no), keys, factors)
    return None


def _keys(split: Split, mask: Var) -> dict[Var, int]:
    classes = AxisClasses(split.step)
    for each in split.step:  # a product pairs the axes that it contracts
        if isinstance(each.primitive, DotGeneral):
            for axes in zip(*each.primitive.contracting, strict=True):
                classes.join(*zip(each.operands, axes, strict=True))
    axis = mask, 1 - split.axes[mask]
    keys = classes.members(axis)

    def reduces(each: Equation) -> bool:
        pairs = zip(each.operands, summed_axes(each), strict=True)
        return each.results[0] not in keys and all(keys.get(x) in own for x, own in pairs)

    return keys if all(map(reduces, classes.mixers_of(axis))) else {}


def _factors(
    body: Program, split: Split, masked: Equation, keys: dict[Var, int]
) -> list[Var] | None:
    """None if the hidden keys could matter."""
    tails, factors = {masked.results[0]: _Tail.LEAST}, []
    for equation in split.step:
        primitive, operands, (result,), _ = equation
        own = [tails.get(x) for x in operands]
        if equation is masked or keys.keys().isdisjoint((*operands, result)):
            continue
        if result in keys:
            if result in body.outputs or result in split.sums:
                return None
            is_spread = isinstance(primitive, Broadcast) and operands[0] not in keys
            if tail := _Tail.ANY if is_spread else _tail(equation, own):
                tails[result] = tail
        elif isinstance(primitive, Reduce):
            if not (own[0] is _Tail.ZERO or (own[0] and primitive.kind in ("max", "min"))):
                return None
        elif _Tail.ZERO in own and (other := operands[1 - own.index(_Tail.ZERO)]) not in split.axes:
            factors.append(other)
        else:
            return None
    return factors


def _tail(equation: Equation, tails: list[_Tail | None]) -> _Tail | None:
    primitive, first = equation.primitive, tails[0]
    if None in tails:
        return None
    if isinstance(primitive, Barrier | Reshape | Transpose):
        return first
    if isinstance(primitive, Convert) and dtypes.is_float(primitive.dtype):
        return first
    match primitive.name, first:
        case "add" | "subtract", _Tail.LEAST:
            return _Tail.LEAST
        case ("exp", _Tail.LEAST) | ("divide" | "multiply" | "rounded_product", _Tail.ZERO):
            return _Tail.ZERO
    return _Tail.ANY


def keys_to_visit(masking: Masking) -> Program:
    """From a block of the mask, how many: those up to the last that is seen, and one more."""
    mask, axis = masking.mask, masking.keys[masking.mask]

    def count(block: Var) -> list[Var]:
        is_seen = Reduce("max", (1 - axis,))(block if masking.seen else bitwise_xor(block, True))
        ends = convert(iota(is_seen.shape, 0), dtypes.INT32)
        last = Reduce("max", (0,))(select(is_seen, ends, -1))
        return [minimum(add(convert(last, dtypes.INT64), 2), size_value(mask.shape[axis]))]

    return build(count, [mask.spec])


def are_finite(x: Var) -> Program:
    def test(y: Var) -> list[Var]:
        return [equal(Reduce("sum", tuple(range(y.ndim)))(subtract(y, y)), 0)]

    return build(test, [x.spec])

"""Finds attention's mask, and the keys that it hides from a whole block of queries.

A mask either chooses between a score and a very low constant, or is added to the scores.
"""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ferrule import dtypes
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ir.dataflow import prune, sources_of
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import (
    absolute,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    divide,
    equal,
    less_equal,
    minimum,
)
from ferrule.ops.pointwise import Convert, Select, add, convert, multiply, select, subtract
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, Reshape, Transpose, iota, size_value
from ferrule.trace.builder import build, inline
from ferrule_lowering.barriers import Barrier
from ferrule_lowering.kernels.block_split import Split, summed_axes
from ferrule_lowering.kernels.hidden_keys import WIDE_FLOATS, Fact, factors_of_hidden_zeros
from ferrule_lowering.kernels.lanes import AxisClasses

#: If all scores and visible mask terms are within `_MODERATE`, then a score at or below `_FAR` gets
#: a softmax weight of exactly 0.
_MODERATE, _FAR = 2.0**20, -(2.0**24)

_Sources = Mapping[Var, Equation]


class Masking(NamedTuple):
    mask: Var
    #: A boolean mask's value at a visible key, or the sign with which a float mask is added.
    seen: bool | int
    #: The axis of the keys, for each value that has it.
    keys: dict[Var, int]
    #: Computes, from the body's inputs, whether keys may be skipped at all.
    is_safe: Program
    #: Whether a block may skip keys only if each of its queries has a visible key.
    needs_seen_key: bool


def _origin(sources: _Sources, x: Var) -> Var:
    while (source := sources.get(x)) and isinstance(source.primitive, Broadcast | Reshape):
        x = source.operands[0]
    return x


def _candidates(sources: _Sources, equation: Equation) -> Iterator[tuple[Var, Any, Var, Any]]:
    """Yields each way to read `equation` as masking: (mask, `seen`, scores, fill value)."""
    primitive, operands, (result, *_), _ = equation
    if not dtypes.is_float(result.dtype):
        return
    if isinstance(primitive, Select):
        mask, yes, no = operands
        for seen, scores, other in (True, yes, no), (False, no, yes):
            source = sources.get(_origin(sources, other))
            if source and isinstance(source.primitive, Constant):
                yield mask, seen, scores, source.primitive.value.astype(np.float64).max()
    elif primitive is add or primitive is subtract:
        yield operands[1], 1 if primitive is add else -1, operands[0], _FAR
        if primitive is add:
            yield operands[0], 1, operands[1], _FAR


def find_masking(body: Program, split: Split) -> Masking | None:
    sources = sources_of(body.equations)
    for equation in split.step:
        for shown, seen, scores, low in _candidates(sources, equation):
            mask, (masked,) = _origin(sources, shown), equation.results
            is_mask = mask in body.inputs and mask in split.axes and mask.ndim == 2
            if not (is_mask and low <= _FAR and (keys := _keys(split, mask))):
                continue
            known = {mask: np.bool_(not seen)} if mask.dtype == dtypes.BOOL else {}
            # Try `LEAST` first: a proof for -inf needs no bound on the scores.
            for fact in [Fact.LEAST] * bool(low == -np.inf) + [Fact.FAR]:
                factors = factors_of_hidden_zeros(body, split, keys, known | {masked: fact})
                bounded = scores if fact is Fact.FAR else None
                if factors is not None and (test := _safety_test(body, factors, bounded)):
                    return Masking(mask, seen, keys, test, fact is Fact.FAR)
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


def _scaled_product(body: Program, scores: Var) -> tuple[Equation, list[tuple[Var, Any]]] | None:
    """Returns the matrix product behind `scores`, and the scalars that multiply or divide it."""
    sources = sources_of(body.equations)
    scales: list[tuple[Var, Any]] = []
    while scores.dtype in WIDE_FLOATS and (source := sources.get(scores)):
        primitive, operands, _, _ = source
        if isinstance(primitive, DotGeneral):
            return source, scales
        if primitive.name in ("divide", "multiply", "rounded_product"):
            if primitive is not divide and not _origin(sources, operands[0]).ndim:
                operands = operands[::-1]
            if (scale := _origin(sources, operands[1])).ndim:
                return None
            scales.append((scale, divide if primitive is divide else multiply))
        elif not isinstance(primitive, Barrier | Convert | Reshape | Transpose):
            return None
        scores = operands[0]
    return None


def _whole(kind: str, x: Var) -> Var:
    return Reduce(kind, tuple(range(x.ndim)))(x)


def _safety_test(body: Program, factors: list[Var], scores: Var | None) -> Program | None:
    """Returns a program that tests that `factors` are finite and any `scores` are moderate.

    Returns None if the scores have no cheap bound.
    """
    found = _scaled_product(body, scores) if scores else None
    if scores and not found:
        return None
    terms = [*found[0].operands, *(x for x, _ in found[1])] if found else []
    needed = prune(Program(body.inputs, body.equations, (*factors, *terms)))

    def test(*inputs: Var) -> list[Var]:
        values = inline(needed, inputs)
        tests = [equal(_whole("sum", subtract(x, x)), 0) for x in values[: len(factors)]]
        if found and scores:
            sizes = (_whole("max", absolute(x)) for x in values[len(factors) :])
            left, right, *scales = (convert(x, scores.dtype) for x in sizes)
            depth = convert(size_value(terms[0].shape[-1]), scores.dtype)
            bound = multiply(multiply(left, right), depth)
            tests.append(less_equal(bound, 2.0**100))
            for scale, (_, apply) in reversed(list(zip(scales, found[1], strict=True))):
                bound = apply(bound, scale)
            tests.append(less_equal(bound, _MODERATE))
        return [reduce(bitwise_and, tests, equal(size_value(0), 0))]

    return build(test, body.input_specs)


def keys_to_visit(masking: Masking) -> Program:
    """Returns a program that counts a mask block's keys up to the last visible, plus one."""
    mask, axis = masking.mask, masking.keys[masking.mask]

    def count(block: Var) -> list[Var]:
        is_plain = equal(size_value(0), 0)
        if block.dtype == dtypes.BOOL:
            is_seen = block if masking.seen else bitwise_xor(block, True)
        else:
            is_seen = less_equal(absolute(block), _MODERATE)
            is_hidden = less_equal(multiply(block, masking.seen), _FAR)
            is_plain = _whole("min", bitwise_or(is_seen, is_hidden))
        if masking.needs_seen_key:
            is_plain = bitwise_and(is_plain, _whole("min", Reduce("max", (axis,))(is_seen)))
        by_any = Reduce("max", (1 - axis,))(is_seen)
        ends = convert(iota(by_any.shape, 0), dtypes.INT32)
        last, every = _whole("max", select(by_any, ends, -1)), size_value(mask.shape[axis])
        return [select(is_plain, minimum(add(convert(last, dtypes.INT64), 2), every), every)]

    return build(count, [mask.spec])

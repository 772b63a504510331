"""`einsum`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import opt_einsum

from ferrule import dims, dtypes
from ferrule.composites.markers import accumulator_cast
from ferrule.dims import Size
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.numpy.products import contract, factors
from ferrule.numpy.promotion import broadcast_shapes, deliver, stretched, traced
from ferrule.ops.dot import Pairs
from ferrule.ops.indexing import Gather
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Iota, transpose
from ferrule.trace.dispatch import implements
from ferrule.trace.storage import Lens
from ferrule.trace.tracer import Tracer

#: The size assumed for a symbolic axis when choosing the contraction order.
_TYPICAL_SIZE = 64

Term = tuple[Var, str]  # an array, and a letter for each of its axes


@implements(np.einsum)
def einsum(*operands: Any, out: Any = None, dtype: Any = None, optimize: Any = False) -> Tracer:
    if isinstance(operands[0], str):
        subscripts, arrays = operands[0], list(operands[1:])
    else:
        subscripts, arrays = opt_einsum.parser.convert_interleaved_input(list(operands))
    values = factors(*arrays, dtype=dtype)
    shapes = [tuple(n if isinstance(n, int) else _TYPICAL_SIZE for n in x.shape) for x in values]
    try:
        inputs, output, _ = opt_einsum.parser.parse_einsum_input([subscripts, *shapes], shapes=True)
        path = opt_einsum.contract_path(f"{inputs}->{output}", *shapes, shapes=True)[0]
    except (ValueError, IndexError) as error:
        specs = [x.spec for x in values]
        raise ShapeError(f"einsum: {subscripts!r} does not fit {specs}: {error}") from None

    # A single product or sum accumulates in a wide dtype by itself. With several steps, the
    # intermediate results could overflow, so the operands are widened first.
    first, *others = map(set, inputs.split(","))
    has_steps = len(others) > 1 or any((first ^ other) - set(output) for other in others)
    work = dtypes.with_wide_range(values[0].dtype) if has_steps else values[0].dtype

    def compute(*variables: Var) -> Var:
        terms = [
            (accumulator_cast(x, work), letters)
            for x, letters in zip(variables, inputs.split(","), strict=True)
        ]
        return accumulator_cast(_einsum(terms, output, path), variables[0].dtype)

    if len(values) == 1 and output and set(output) == set(inputs) and out is None and dtype is None:
        x = traced(arrays[0])
        steps = list(zip(inputs, x.element_strides, strict=True))
        strides = tuple(sum(step for each, step in steps if each == letter) for letter in output)
        return x.viewed(Lens(compute, None, strides))  # NumPy returns a view here
    return deliver("einsum", compute(*values), out, "safe")


def _einsum(terms: list[Term], output: str, path: Sequence[Sequence[int]]) -> Var:
    sizes: dict[str, Size] = {}
    for x, letters in terms:
        for letter, size in zip(letters, x.shape, strict=True):
            if not dims.same(size, x.shape[letters.index(letter)]):
                raise ShapeError(f"einsum: the axes of {x.spec} labelled {letter!r} differ in size")
            (sizes[letter],) = broadcast_shapes("einsum", (sizes.get(letter, 1),), (size,))
    terms = [
        _diagonals(stretched("einsum", x, tuple(map(sizes.__getitem__, s))), s) for x, s in terms
    ]
    for group in path:
        chosen = [terms.pop(position) for position in sorted(group, reverse=True)][::-1]
        while len(chosen) > 1:
            needed = output + "".join(letters for _, letters in terms + chosen[2:])
            chosen[:2] = [_pair(chosen[0], chosen[1], needed)]
        terms += chosen
    x, letters = _sum_unneeded(terms[0], output)
    return transpose(x, [letters.index(letter) for letter in output])


def _diagonals(x: Var, letters: str) -> Term:
    for letter in dict.fromkeys(letters):
        if len(axes := [axis for axis, each in enumerate(letters) if each == letter]) > 1:
            rest = [axis for axis, each in enumerate(letters) if each != letter]
            x = Gather()(transpose(x, axes + rest), *[Iota(x.shape[axes[0]])()] * len(axes))
            letters = letter + letters.replace(letter, "")
    return x, letters


def _sum_unneeded(term: Term, needed: str) -> Term:
    x, letters = term
    axes = tuple(axis for axis, letter in enumerate(letters) if letter not in needed)
    total = Reduce("max" if x.dtype == dtypes.BOOL else "sum", axes)(x) if axes else x
    return total, "".join(letter for letter in letters if letter in needed)


def _pair(first: Term, second: Term, needed: str) -> Term:
    x, left = _sum_unneeded(first, needed + second[1])
    y, right = _sum_unneeded(second, needed + left)

    def axes(letters: Sequence[str]) -> Pairs:
        return tuple(map(left.index, letters)), tuple(map(right.index, letters))

    shared = [letter for letter in left if letter in right]
    batch = [letter for letter in shared if letter in needed]
    summed = [letter for letter in shared if letter not in needed]
    free = [letter for letter in left + right if letter not in shared]
    return contract("einsum", x, y, axes(summed), axes(batch)), "".join(batch + free)

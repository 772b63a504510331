"""Matrix products and `einsum`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import opt_einsum

from ferrule import dtypes
from ferrule.dims import Size
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.numpy.promotion import broadcast_shapes, deliver, normalize_axes, promote, traced
from ferrule.ops.dot import DotGeneral, Pairs
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import convert, multiply
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Iota, broadcast, broadcast_to, reshape, transpose
from ferrule.trace.dispatch import implements
from ferrule.trace.storage import Lens, contiguous_strides
from ferrule.trace.tracer import Tracer

#: The size that a symbolic axis is taken to have when the order of an einsum is chosen.
_TYPICAL_SIZE = 64


def _promote_strongly(*values: Any) -> list[Var]:
    """Products make arrays of Python scalars first, so those are not weak."""
    return promote(*(Tracer(traced(value).value) for value in values))


def _contract(name: str, x: Var, y: Var, contracting: Pairs, batching: Pairs = ((), ())) -> Var:
    left, right = ([v.shape[a] for a in axes] for v, axes in zip((x, y), contracting, strict=True))
    if left != right:
        raise ShapeError(f"{name}: cannot multiply {x.spec} by {y.spec}: {left} is not {right}")
    if x.dtype == dtypes.BOOL:
        counts = _contract(
            name, convert(x, dtypes.INT32), convert(y, dtypes.INT32), contracting, batching
        )
        return convert(counts, dtypes.BOOL)
    product = DotGeneral(contracting, batching)
    if contracting[0]:
        return product(x, y)
    shape, shared = product.infer(x.spec, y.spec).shape, len(batching[0])
    x, y = (transpose(v, batching[i] + product.free_axes(i, v.ndim)) for i, v in enumerate((x, y)))
    y_axes = [*range(shared), *range(x.ndim, len(shape))]
    return multiply(broadcast(x, shape, range(x.ndim)), broadcast(y, shape, y_axes))


@implements(np.matmul)
def matmul(x1: Any, x2: Any, /, out: Any = None) -> Tracer:
    x, y = _promote_strongly(x1, x2)
    if not (x.ndim and y.ndim):
        raise ShapeError(f"matmul: cannot multiply {x.spec} by {y.spec}", "Use * with a scalar.")
    if y.ndim <= 2 or x.ndim == 1:
        result = _contract("matmul", x, y, ((x.ndim - 1,), (max(y.ndim - 2, 0),)))
    else:
        lead = broadcast_shapes("matmul", x.shape[:-2], y.shape[:-2])
        x, y = (broadcast_to(v, lead + v.shape[-2:]) for v in (x, y))
        batch = tuple(range(len(lead)))
        result = _contract("matmul", x, y, ((len(lead) + 1,), (len(lead),)), (batch, batch))
    return deliver("matmul", result, out)


@implements(np.dot)
def dot(a: Any, b: Any, out: Any = None) -> Tracer:
    x, y = _promote_strongly(a, b)
    axes: Pairs = ((x.ndim - 1,), (max(y.ndim - 2, 0),)) if x.ndim and y.ndim else ((), ())
    return deliver("dot", _contract("dot", x, y, axes), out, "no")


@implements(np.tensordot)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Tracer:
    x, y = _promote_strongly(a, b)
    left, right = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    pairs = normalize_axes("tensordot", left, x.ndim), normalize_axes("tensordot", right, y.ndim)
    return Tracer(_contract("tensordot", x, y, pairs), as_array=True)


@implements(np.outer)
def outer(a: Any, b: Any, out: Any = None) -> Tracer:
    x, y = (reshape(v, [v.spec.size]) for v in _promote_strongly(a, b))
    return deliver("outer", _contract("outer", x, y, ((), ())), out)


Term = tuple[Var, str]  # an array, and a letter for each of its axes


@implements(np.einsum)
def einsum(*operands: Any, out: Any = None, optimize: Any = False) -> Tracer:
    if isinstance(operands[0], str):
        subscripts, arrays = operands[0], list(operands[1:])
    else:
        subscripts, arrays = opt_einsum.parser.convert_interleaved_input(list(operands))
    values = _promote_strongly(*arrays)
    shapes = [tuple(n if isinstance(n, int) else _TYPICAL_SIZE for n in x.shape) for x in values]
    try:
        inputs, output, _ = opt_einsum.parser.parse_einsum_input([subscripts, *shapes], shapes=True)
        path = opt_einsum.contract_path(f"{inputs}->{output}", *shapes, shapes=True)[0]
    except (ValueError, IndexError) as error:
        specs = [x.spec for x in values]
        raise ShapeError(f"einsum: {subscripts!r} does not fit {specs}: {error}") from None

    def compute(*variables: Var) -> Var:
        return _einsum(list(zip(variables, inputs.split(","), strict=True)), output, path)

    if len(values) == 1 and output and set(output) == set(inputs) and out is None:
        strides = contiguous_strides(compute(*values).shape)
        return traced(arrays[0]).viewed(Lens(compute, None, strides))  # as NumPy gives a view
    return deliver("einsum", compute(*values), out, "safe")


def _einsum(terms: list[Term], output: str, path: Sequence[Sequence[int]]) -> Var:
    sizes: dict[str, Size] = {}
    for x, letters in terms:
        for letter, size in zip(letters, x.shape, strict=True):
            (sizes[letter],) = broadcast_shapes("einsum", (sizes.get(letter, 1),), (size,))
    terms = [_diagonals(broadcast_to(x, tuple(map(sizes.__getitem__, s))), s) for x, s in terms]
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
    return _contract("einsum", x, y, axes(summed), axes(batch)), "".join(batch + free)

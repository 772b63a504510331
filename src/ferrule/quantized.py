"""Weights quantized to 8 or 4 bits, which model code can use like the original float arrays."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ferrule import dtypes, nesting
from ferrule.conversion import to_numpy
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError
from ferrule.trace.operands import is_array

_CODES = {8: np.int8, 4: ml_dtypes.int4}
#: The scales to try: each maps a block's largest element this many steps past the least code.
_OVERSHOOTS = {8: (0,), 4: (0, -1, -0.5, 0.5, 1)}
#: Elements are quantized in chunks of this many, so that the trials stay in cache.
_STRETCH = 2**16


@dataclass(eq=False)
class Quantized(NDArrayOperatorsMixin):
    """A float32 matrix, stored as integer `codes` and one of `scales` for each block of a row."""

    codes: Any
    scales: Any

    @property
    def shape(self) -> Any:
        return self.codes.shape

    def __len__(self) -> int:
        return len(self.codes)

    def dequantized(self) -> Any:
        """Returns the float32 values. On cpu, a matrix product computes them in registers."""
        blocks = self.codes.astype(np.float32).reshape(*self.scales.shape, self._block)
        return (blocks * self.scales.astype(np.float32)[..., None]).reshape(self.shape)

    @property
    def _block(self) -> Any:
        return self.shape[-1] // self.scales.shape[-1]

    def __getitem__(self, index: Any) -> Any:
        takes_rows = not isinstance(index, tuple) and index is not ... and index is not None
        if takes_rows and not (getattr(index, "dtype", None) == dtypes.BOOL and index.ndim != 1):
            return Quantized(self.codes[index], self.scales[index]).dequantized()
        return self.dequantized()[index]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("codes", "scales"):
            raise AttributeError(name)
        return getattr(self.dequantized(), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NumPyArray:
        return np.asarray(self.dequantized(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **options: Any) -> Any:
        if any(isinstance(each, Quantized) for each in options.get("out", ())):
            raise ArgumentError(f"{ufunc.__name__}: quantized weights cannot be written to")
        return _on_values(getattr(ufunc, method), args, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _on_values(function, args, options)


def _on_values(function: Callable[..., Any], args: Any, options: Any) -> Any:
    def plain(x: Any) -> Any:
        if type(x) in (list, tuple):
            return type(x)(map(plain, x))
        return x.dequantized() if isinstance(x, Quantized) else x

    return function(*plain(args), **{key: plain(value) for key, value in options.items()})


def quantize(weights: Any, bits: int = 8, *, block: int = 32) -> Any:
    """Returns the nest `weights` with its float matrices quantized to `bits`, which is 8 or 4.

    Each run of `block` elements in a row shares a scale. A matrix whose row length is not a
    multiple of `block` is returned unchanged, and so is any other leaf.

    >>> small = fr.quantize({"w": np.ones((8, 64), np.float32)}, bits=4)
    >>> small["w"].shape
    (8, 64)
    """
    if bits not in _CODES or type(block) is not int or block < 1:
        raise ArgumentError(
            f"quantize: needs 8 or 4 bits and a positive block, not {bits} and {block}"
        )
    leaves, structure = nesting.flatten(weights, sort_keys=False)
    if any(kind is Quantized for kind, _ in nesting.nodes(structure)):
        raise ArgumentError("quantize: some of these weights are quantized already")
    names = {
        id(leaf): nesting.dotted(path)
        for leaf, path in zip(leaves, nesting.named_paths(structure), strict=True)
    }
    by_identity = {id(leaf): leaf for leaf in leaves}

    @functools.cache  # so that tied weights stay tied
    def replaced(identity: int) -> Any:
        leaf = by_identity[identity]
        is_matrix = is_array(leaf) and leaf.ndim == 2 and dtypes.is_float(leaf.dtype)
        if not (is_matrix and leaf.size and leaf.shape[1] % block == 0):
            return leaf
        return _quantized(to_numpy(leaf, "quantize: a weight"), bits, block, names[identity])

    return structure.unflatten(replaced(id(leaf)) for leaf in leaves)


def _quantized(matrix: NumPyArray, bits: int, block: int, name: str) -> Quantized:
    blocks, count = matrix.reshape(-1, block), max(_STRETCH // block, 1)
    with np.errstate(all="ignore"):
        stretches = (blocks[n : n + count].astype(np.float32) for n in range(0, len(blocks), count))
        codes, scales = zip(*(_fitted(each, bits) for each in stretches), strict=True)
    if not all(np.isfinite(each).all() for each in scales):
        raise ArgumentError(f"quantize: `{name or 'the matrix'}` has elements that are not finite")
    return Quantized(
        np.concatenate(codes).reshape(matrix.shape), np.concatenate(scales).reshape(len(matrix), -1)
    )


def _fitted(blocks: NumPyArray, bits: int) -> tuple[NumPyArray, NumPyArray]:
    """Returns the codes and the scales of `blocks`.

    A block's largest magnitude maps near the most negative code, as 4 bits hold -8 but not 8.
    """
    least = -(2 ** (bits - 1))
    largest = np.take_along_axis(blocks, np.abs(blocks).argmax(1, keepdims=True), 1)
    unit = np.where(largest == 0, 1, largest)
    blocks = blocks / unit  # so that no square overflows

    def codes_at(steps: NumPyArray | float) -> NumPyArray:
        return np.rint(blocks / steps).clip(least, -least - 1)

    tries = np.stack([codes_at(1 / (least - more)) for more in _OVERSHOOTS[bits]])
    along, squares = (
        np.einsum("tbn,tbn->tb", tries, x) for x in np.broadcast_arrays(blocks, tries)
    )
    steps = along / np.maximum(squares, 1)  # by least squares
    best = np.take_along_axis(steps, (along * steps).argmax(0)[None], 0).T
    scales = (best * unit).astype(dtypes.BFLOAT16)
    return codes_at(np.where(scales == 0, np.inf, scales / unit)).astype(_CODES[bits]), scales

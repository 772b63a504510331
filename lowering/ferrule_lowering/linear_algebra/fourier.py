"""The Fourier transform of any length, as a few products with small matrices.

Each stage takes one factor of the length, and leaves the elements in order (Stockham). The two
parts of a number lie in two planes, so a stage is one real product.
"""

import functools
import math

import numpy as np

from ferrule import dims, dtypes
from ferrule.dtypes import NumPyArray
from ferrule.numpy.complexes import by_parts, joined
from ferrule.numpy.promotion import traced
from ferrule.trace.tracer import Traced

#: A larger prime is not a stage of its own.
_LARGEST_RADIX = 64
#: What a pass over the elements costs, as so much more radix.
_STAGE_COST = 12
#: If the first radix is this, all stages work on whole vectors.
_VECTOR = 8


def transform(x: Traced, *, kind: str, length: int) -> Traced:
    batch = x.shape[:-1]
    lines = x.reshape(dims.product(batch), x.shape[-1])
    if kind == "irfft":
        lines = _with_mirror_image(lines, length)
    sign = 1 if kind[0] == "i" else -1
    y = (_in_stages if _radices(length) else _by_chirp)(
        lines.astype(dtypes.complex_dtype(x.dtype)), sign
    )
    y = by_parts(lambda part: part / length, y) if sign > 0 else y
    y = {"rfft": y[:, : length // 2 + 1], "irfft": y.real}.get(kind, y)
    return y.reshape(*batch, y.shape[-1])


def _with_mirror_image(half: Traced, length: int) -> Traced:
    """A frequency that is its own image is real, whatever is given for it."""
    paired = half[:, 1 : (length + 1) // 2]
    middle = half[:, (length + 1) // 2 :].real
    return np.concatenate([half[:, :1].real, paired, middle, paired[:, ::-1].conj()], 1)


@functools.lru_cache(maxsize=1024)
def _radices(length: int) -> tuple[int, ...]:
    """The cheapest factors, from the largest. There are none if a prime is too large."""
    choices = [(length,)] * (length <= _LARGEST_RADIX)
    for radix in range(2, min(length, _LARGEST_RADIX + 1)):
        if length % radix == 0 and (rest := _radices(length // radix)):
            choices.append(tuple(sorted((radix, *rest), reverse=True)))
    return min(choices, key=lambda each: sum(each) + _STAGE_COST * len(each), default=())


def _order_of_stages(length: int) -> tuple[int, ...]:
    if length % _VECTOR or length <= 2 * _VECTOR:
        return _radices(length)
    return _VECTOR, *_radices(length // _VECTOR)


def _roots(numerators: NumPyArray, denominator: int) -> NumPyArray:
    """Of unity. The quarter turns are exact."""
    quarters, rest = np.divmod(4 * (numerators % denominator) + denominator // 2, denominator)
    angles = (rest - denominator // 2) * (math.pi / 2 / denominator)
    return np.exp(1j * angles) * np.array([1, 1j, -1, -1j])[quarters % 4]


def _in_stages(z: Traced, sign: int) -> Traced:
    (lines, length), dtype = z.shape, z.real.dtype
    real, imaginary, done = z.real, z.imag, 1
    for radix in _order_of_stages(length):
        left, digit = length // (radix * done), np.arange(radix)
        roots = _roots(sign * np.outer(digit, digit), radix)
        matrix = np.block([[roots.real, -roots.imag], [roots.imag, roots.real]]).astype(dtype)
        matrices = np.broadcast_to(
            traced(matrix.T if done == 1 else matrix), (lines, *matrix.shape)
        )
        planes = np.stack([real, imaginary], 1).reshape(lines, 2 * radix, left * done)
        # Vectors run along the digits that are done. At first that is the new one.
        if done == 1:
            y = (planes.mT @ matrices).reshape(lines, left, 2, radix, 1).swapaxes(1, 2)
        else:
            y = (matrices @ planes).reshape(lines, 2, radix, left, done).swapaxes(2, 3)
        real, imaginary = y[:, 0], y[:, 1]
        if left > 1:
            turns = _roots(sign * np.outer(np.arange(left), digit), left * radix)[..., None]
            cosine, sine = turns.real.astype(dtype), turns.imag.astype(dtype)
            real, imaginary = real * cosine - imaginary * sine, real * sine + imaginary * cosine
        done *= radix
    return joined(real.reshape(z.shape), imaginary.reshape(z.shape))


def _by_chirp(z: Traced, sign: int) -> Traced:
    """Bluestein's: as a convolution, which may be padded to a length with small factors."""
    lines, length = z.shape
    padded, place = 1 << (2 * length - 2).bit_length(), np.arange(length)
    chirp = _roots(sign * place * place, 2 * length)
    window = np.zeros(padded, complex)
    window[place] = window[-place] = chirp.conj()
    zeros = np.zeros_like(z, shape=(lines, padded - length))
    spectrum = _in_stages(np.concatenate([z * chirp.astype(z.dtype), zeros], 1), -1)
    product = spectrum * (np.fft.fft(window) / padded).astype(z.dtype)
    return _in_stages(product, 1)[:, :length] * chirp.astype(z.dtype)

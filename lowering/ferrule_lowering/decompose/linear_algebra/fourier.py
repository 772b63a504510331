"""The Fourier transform of any length, as a few products with small matrices.

Each stage handles one factor of the length, and leaves the elements in order (Stockham). Real and
imaginary parts lie in separate planes, so a stage is one real matrix product.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np

from ferrule import dims, dtypes
from ferrule.dtypes import NumPyArray
from ferrule.numpy.complexes import by_parts, joined
from ferrule.numpy.promotion import traced
from ferrule.trace.tracer import Traced

#: A length with a larger prime factor uses Bluestein's algorithm instead.
_LARGEST_RADIX = 64
#: The fixed cost of one stage, in the same unit as its radix.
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
    y = y[:, : length // 2 + 1] if kind == "rfft" else y.real if kind == "irfft" else y
    return y.reshape(*batch, y.shape[-1])


def _with_mirror_image(half: Traced, length: int) -> Traced:
    """Completes a Hermitian spectrum. Frequency 0 and the Nyquist frequency are taken as real."""
    paired = half[:, 1 : (length + 1) // 2]
    middle = half[:, (length + 1) // 2 :].real
    return np.concatenate([half[:, :1].real, paired, middle, paired[:, ::-1].conj()], 1)


@functools.lru_cache(maxsize=1024)
def _radices(length: int) -> tuple[int, ...]:
    """Returns the cheapest factors of `length`, largest first, or () if a prime is too large."""
    choices: list[tuple[int, ...]] = [(length,)] * (length <= _LARGEST_RADIX)
    for radix in range(2, min(length, _LARGEST_RADIX + 1)):
        if length % radix == 0 and (rest := _radices(length // radix)):
            choices.append(tuple(sorted((radix, *rest), reverse=True)))
    return min(choices, key=lambda each: sum(each) + _STAGE_COST * len(each), default=())


def _order_of_stages(length: int) -> tuple[int, ...]:
    if length % _VECTOR or length <= 2 * _VECTOR:
        return _radices(length)
    return _VECTOR, *_radices(length // _VECTOR)


def _roots(numerators: NumPyArray, denominator: int) -> NumPyArray:
    """Returns exp(2 pi i * numerators / denominator), exactly at multiples of a quarter turn."""
    quarters, rest = np.divmod(4 * (numerators % denominator) + denominator // 2, denominator)
    angles = (rest - denominator // 2) * (math.pi / 2 / denominator)
    return np.exp(1j * angles) * np.array([1, 1j, -1, -1j])[quarters % 4]


def _as_real(matrices: NumPyArray) -> NumPyArray:
    """Writes complex matrices as real ones, which take interleaved parts and give two planes."""
    real, imaginary = matrices.real, matrices.imag
    pairs = np.concatenate([np.stack([real, -imaginary], -1), np.stack([imaginary, real], -1)], -3)
    return pairs.reshape(*pairs.shape[:-2], -1)


def _turns(radices: Sequence[int], sign: int) -> NumPyArray:
    """Returns twiddle factors, by digit-reversed index of the later radices and first digit."""
    radix, *later = radices
    places = np.arange(math.prod(later)).reshape(later).T.ravel()
    return _roots(sign * np.outer(places, np.arange(radix)), math.prod(radices))


def _butterfly(radix: int, sign: int) -> NumPyArray:
    return _roots(sign * np.outer(np.arange(radix), np.arange(radix)), radix)


def _first_stage(z: Traced, radices: Sequence[int], sign: int) -> Traced:
    """Runs the first stage, vectorized along its outputs, and digit-reverses the other radices."""
    (lines, length), (radix, *later), dtype = z.shape, radices, z.real.dtype
    digits = z.reshape(lines, radix, length // radix)
    planes = np.stack([digits.real, digits.imag], 2).reshape(lines, 2 * radix, length // radix)
    matrix = _as_real(_butterfly(radix, sign)).T.astype(dtype)
    y = planes.mT @ np.broadcast_to(traced(matrix), (lines, *matrix.shape))
    if not later:
        return y
    y = y.reshape(lines, *later, 2, radix).transpose(0, *range(len(later), 0, -1), -2, -1)
    real, imaginary = y[..., 0, :], y[..., 1, :]
    turns = _turns(radices, sign).reshape(real.shape[1:])
    cosine, sine = turns.real.astype(dtype), turns.imag.astype(dtype)
    return np.stack([real * cosine - imaginary * sine, real * sine + imaginary * cosine], -2)


def _in_stages(z: Traced, sign: int) -> Traced:
    (lines, length), radices = z.shape, _order_of_stages(z.shape[1])
    y = _first_stage(z, radices, sign)
    for stage, radix in enumerate(radices[1:], 1):
        # Vectors run along the finished digits, so the twiddle factors fold into the matrices.
        turned = _turns(radices[stage:], sign)[..., None] * _butterfly(radix, sign)
        matrices = _as_real(turned).astype(y.dtype)
        planes = y.reshape(lines, len(matrices), 2 * radix, math.prod(radices[:stage]))
        y = np.broadcast_to(traced(matrices), (lines, *matrices.shape)) @ planes
    parts = y.reshape(lines, 2, length)
    return joined(parts[:, 0], parts[:, 1])


def _by_chirp(z: Traced, sign: int) -> Traced:
    """Transforms by Bluestein's algorithm: a convolution, padded to a power of two."""
    lines, length = z.shape
    padded, place = 1 << (2 * length - 2).bit_length(), np.arange(length)
    chirp = _roots(sign * place * place, 2 * length)
    window = np.zeros(padded, complex)
    window[place] = window[-place] = chirp.conj()
    zeros = np.zeros_like(z, shape=(lines, padded - length))
    spectrum = _in_stages(np.concatenate([z * chirp.astype(z.dtype), zeros], 1), -1)
    product = spectrum * (np.fft.fft(window) / padded).astype(z.dtype)
    return _in_stages(product, 1)[:, :length] * chirp.astype(z.dtype)

"""Detects matrices whose factors are not unique, and builds other, equally valid factors.

The vectors of a repeated eigenvalue or singular value may be any basis of their span. For a zero
singular value of a tall matrix, the left vector may be any that is orthogonal to the others.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from ferrule import dims
from ferrule.composites.factorizations import Qr, WithVectors
from ferrule.composites.matrices import adjoint, diagonal, identity
from ferrule.composites.spectra import Eig, Svd
from ferrule.control.custom_rules import custom_jvp
from ferrule.ops.shape import iota
from ferrule.trace.tracer import Traced, Tracer

#: Values count as equal if they differ by at most this many epsilons times the largest value.
_ROUNDINGS = 32
#: The angle for `_tilted`. It is small so that a vector's largest element, which sets the vector's
#: sign, stays the same.
_ANGLE = 2.0**-4


class Trial(IntEnum):
    """The variants in which a derivative is recomputed. All use the alternative basis."""

    #: Omits the terms that divide by a gap as small as rounding error.
    PLAIN = 0
    #: Like PLAIN, with the factors perturbed by slightly more than rounding error.
    NUDGED = 1
    #: Keeps those terms, which are accurate enough unless the gap is extremely small.
    WHOLE = 2


def is_degenerate(kind: WithVectors, results: Sequence[Traced]) -> Traced:
    """Returns whether any matrix of the batch has factors that are not unique."""
    values, floor = results[0], _floor(kind, results[0])
    if isinstance(kind, Qr):
        return (abs(_pivots(values)) <= floor[..., 0, :]).any()
    if isinstance(kind, Eig):
        # Rounding can move a defective matrix's eigenvalues far apart, so also test for parallel
        # eigenvectors.
        unit = results[1] / np.sqrt(_squares(results[1]).sum(-2, keepdims=True))
        is_parallel = _squares(adjoint(unit) @ unit) > 1 - np.sqrt(np.finfo(values.dtype).eps)
        is_other = identity(floor, values.shape[-1]) == 0
        return ((is_parallel | _are_close(values, floor)) & is_other).any()
    found = (abs(values - np.roll(values, 1, -1)) <= floor[..., 0]) & (_places(values, -1) > 0)
    if isinstance(kind, Svd) and not dims.same(results[1].shape, results[2].shape):
        found |= values <= floor[..., 0]
    return found.any()


def in_another_basis(
    kind: WithVectors, a: Traced, results: Sequence[Traced], trial: Traced
) -> list[Traced]:
    """Returns other valid factors of `a`, whose tangents are computed as the `Trial` says."""

    def factors(a: Traced, trial: Traced, *given: Traced) -> Any:
        floor = _floor(kind, given[0])
        # `Eig` is always nudged a little: every basis of nearly parallel vectors is
        # ill-conditioned, and only a perturbation reveals that.
        amount = np.where(trial == Trial.NUDGED.value, 1, isinstance(kind, Eig) / 8).astype(
            floor.dtype
        )
        if isinstance(kind, Qr):
            other = [_nudged(x, amount) for x in given[:2]] + list(given[2:])
        else:
            values = _nudged(given[0], amount) + amount * floor[..., 0]
            other = [values, *(_nudged(x, amount) for x in _mixed(kind, floor, *given))]

        def tangent_map(change: Traced, *_: Traced) -> list[Any]:
            is_whole = (trial == Trial.WHOLE.value) & (not isinstance(kind, Qr))
            least = np.where(is_whole, 0, floor * (1 + 4 * amount))
            found = list(kind.differential(change, *other, floor=least))
            return found + [...] * (len(other) - len(found))

        return other, tangent_map

    return custom_jvp(factors)(a, trial, *results)


def _rounding(x: Traced) -> float:
    return _ROUNDINGS * float(np.finfo(x.dtype).eps)


def _pivots(r: Traced) -> Traced:
    return diagonal(r[..., : r.shape[-2]])


def _floor(kind: WithVectors, first: Traced) -> Traced:
    """Returns the largest divisor that counts as 0, shaped to broadcast against the matrices."""
    if isinstance(kind, Qr):
        largest = abs(first[..., : first.shape[-2]]).max(-2, keepdims=True, initial=0)
    else:
        largest = abs(first[..., None, :]).max(-1, keepdims=True, initial=0)
    return _rounding(first) * largest


def _squares(x: Traced) -> Traced:
    return (x * x.conj()).real


def _places(x: Traced, axis: int) -> Traced:
    return Tracer(iota(x.shape, axis % x.ndim))


def _irregular(like: Traced) -> Traced:
    """Returns fixed numbers from 1/2 to 1, in a pattern unlikely to be in a user's matrix."""
    place = _places(like, -1) + (31 * _places(like, -2) if like.ndim > 1 else 0)
    numbers = 0.5 + ((place + 3) * (place + 8) * 37 % 101).astype(like.real.dtype) / 200
    return numbers + 1j * (1.5 - numbers) if np.iscomplexobj(like) else numbers


def _nudged(x: Traced, amount: Traced) -> Traced:
    return x * (1 + amount * _rounding(x) * _irregular(x))


def _are_close(values: Traced, floor: Traced) -> Traced:
    return abs(values[..., None] - values[..., None, :]) <= floor


def _mixed(kind: WithVectors, floor: Traced, values: Traced, *bases: Traced) -> list[Traced]:
    """Reflects each basis within the span of the vectors of each repeated value."""
    if isinstance(kind, Eig):
        is_tied = _are_close(values, floor)
    else:  # the values are sorted, so a run of close values is one group
        group = np.cumsum(abs(values - np.roll(values, 1, -1)) > floor[..., 0], -1)
        is_tied = group[..., None] == group[..., None, :]
    normal = _irregular(bases[0][..., :1, :])
    outer = np.where(is_tied & (is_tied.sum(-1, keepdims=True) > 1), adjoint(normal) * normal, 0)
    outer *= 2 / np.where(is_tied, _squares(normal), 0).sum(-1, keepdims=True)
    mixed = [basis - basis @ outer for basis in bases]
    if isinstance(kind, Svd):
        return [_tilted(basis, values[..., None, :] <= floor) for basis in mixed]
    return mixed


def _tilted(basis: Traced, is_null: Traced) -> Traced:
    """Rotates the `is_null` columns slightly out of the span of all the columns."""
    if dims.same(basis.shape[-2], basis.shape[-1]):
        return basis
    away = _irregular(basis[..., :1])
    away = away - basis @ (adjoint(basis) @ away)
    away, shares = _unit(away, -2), _unit(np.where(is_null, _irregular(basis[..., :1, :]), 0), -1)
    step = float(np.cos(_ANGLE) - 1) * (basis @ adjoint(shares)) + float(np.sin(_ANGLE)) * away
    return basis + step * shares


def _unit(x: Traced, axis: int) -> Traced:
    square = _squares(x).sum(axis, keepdims=True)
    return x / np.sqrt(np.where(square == 0, 1, square))

"""Determinants. They are polynomials, so they have every derivative at a singular matrix too."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg._linalg import SlogdetResult

from ferrule.composites.factorizations import Lu
from ferrule.composites.matrices import adjoint, diagonal, identity, rows_at, substitute
from ferrule.composites.spectra import Svd
from ferrule.control.branches import cond
from ferrule.control.custom_linear import custom_transpose
from ferrule.control.custom_rules import custom_jvp, deferred_jvp
from ferrule.control.loops import scan
from ferrule.numpy.decompositions import matrices
from ferrule.numpy.grids import count_to
from ferrule.numpy.solving import inverse
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Traced
from ferrule.transforms.jvp import ORDER

Rule = tuple[Traced, Callable[..., Any]]


def _factors(a: Traced) -> tuple[Traced, Traced, Traced]:
    """Returns the packed LU factors, the row permutation and the sign of the permutation."""
    packed, pivots, order = Lu().of(a)
    swaps = (pivots != count_to(a.shape[-1])).sum(-1)
    return packed, order, (1 - 2 * (swaps & 1)).astype(a.real.dtype)


def _sign_and_log(packed: Traced, sign: Traced) -> tuple[Traced, Traced]:
    pivots = diagonal(packed)
    return sign * np.sign(pivots).prod(-1), np.log(np.abs(pivots)).sum(-1)


def _sum_of_products(x: Traced, y: Traced) -> Traced:
    return (x * y).sum((-2, -1))


@custom_jvp
def _slogdet(a: Traced) -> Rule:
    packed, _, parity = _factors(a)
    sign, size = _sign_and_log(packed, parity)

    def tangent_map(change: Traced) -> tuple[Traced, Traced]:
        rate = _sum_of_products(inverse("slogdet", a, checked=False).mT, change)
        return sign * (1j * rate.imag) if np.iscomplexobj(a) else np.zeros_like(sign), rate.real

    return (sign, size), tangent_map


implements(np.linalg.slogdet)(
    lambda a: SlogdetResult(*_slogdet(matrices("slogdet", a, square=True)))
)


@custom_jvp
def _det(a: Traced, is_deep: bool) -> Rule:
    """The rule for `det`. `is_deep` enables third derivatives, at a cost to second derivatives."""
    packed, _, parity = _factors(a)
    sign, size = _sign_and_log(packed, parity)
    # The product of pivots is more accurate than exp(log), but may overflow or underflow midway.
    reach = np.abs(np.log(np.abs(diagonal(packed)))).sum(-1)
    is_safe = reach < -np.log(np.finfo(a.dtype).tiny)
    value = np.where(is_safe, parity * diagonal(packed).prod(-1), sign * np.exp(size))
    return value[()], lambda change, _: _sum_of_products(_adjugate(a, is_deep).mT, change)


implements(np.linalg.det)(lambda a: _det(matrices("det", a, square=True), ORDER.get() > 2))


def _triangular_adjugate(upper: Traced) -> Traced:
    """Builds the adjugate of an upper triangular matrix from the last row up, without division."""
    place = count_to(upper.shape[-1])

    def step(state: tuple[Traced, Traced], each: tuple[Traced, Traced, Traced]) -> Any:
        (adjugate, determinant), (number, row, pivot) = state, each
        own = np.where(place == number, determinant, -(row[..., None, :] @ adjugate))
        pivot = pivot[..., None, None]
        return (np.where(place[:, None] == number, own, pivot * adjugate), pivot * determinant), ()

    start = np.zeros_like(upper), np.ones_like(upper, shape=(*upper.shape[:-2], 1, 1))
    rows = place, np.moveaxis(np.triu(upper, 1), -2, 0), np.moveaxis(diagonal(upper), -1, 0)
    return scan(step, start, rows, reverse=True)[0][0]


@deferred_jvp
def _adjugate(a: Traced, is_deep: bool) -> Rule:
    packed, order, parity = _factors(a)
    unit = np.broadcast_to(identity(a, a.shape[-1]), a.shape)
    right = substitute(packed, rows_at(unit, order), lower=True, unit_diagonal=True)
    adjugate = parity[..., None, None] * (_triangular_adjugate(packed) @ right)

    def tangent_map(change: Traced, _: bool) -> Traced:
        return _adjugate_map(a)(change) if is_deep else _by_either_formula(a, packed, change)

    return adjugate, tangent_map


def _by_either_formula(a: Traced, packed: Traced, change: Traced) -> Traced:
    sizes = np.abs(diagonal(packed))
    is_regular = sizes > np.finfo(a.dtype).eps ** (1 / 3) * sizes.max(-1, keepdims=True, initial=0)
    return cond(is_regular.all(), _change_by_inverse, _change_by_svd, a, change)


def _adjugate_map(a: Traced) -> Callable[[Traced], Traced]:
    """Returns the adjugate's derivative at `a`. As a Hessian, the map is its own transpose."""
    return custom_transpose(
        lambda change: _adjugate_change(a, change), lambda g: _adjugate_change(a, g.mT).mT
    )


@deferred_jvp
def _adjugate_change(a: Traced, change: Traced) -> Rule:
    """Returns the adjugate's derivative along `change`, with a custom rule for higher orders.

    Neither formula can be differentiated: one suffers cancellation, and the other uses singular
    vectors.
    """

    def tangent_map(of_a: Traced, of_change: Traced) -> Traced:
        # A determinant is linear in each row. So its derivative along `change` is a sum of
        # determinants, each with one row replaced by that row of `change`, and `_adjugate_map`
        # gives their second derivatives.
        place = count_to(a.shape[-1])
        is_own = place[:, None] == place
        is_row = is_own[:, :, None]
        replaced = np.where(is_row, change[..., None, :, :], a[..., None, :, :])
        terms = _adjugate_map(replaced)(np.where(is_row, 0, of_a[..., None, :, :]))
        return np.where(is_own[:, None], 0, terms).sum(-3) + _adjugate_map(a)(of_change)

    return _by_either_formula(a, _factors(a)[0], change), tangent_map


def _change_by_inverse(a: Traced, change: Traced) -> Traced:
    """Differentiates the adjugate through the inverse. Inaccurate when `a` is nearly singular."""
    inverted = inverse("det", a, checked=False)
    rate = _sum_of_products(inverted.mT, change)[..., None, None]
    return _det(a, False)[..., None, None] * (rate * inverted - inverted @ change @ inverted)


def _change_by_svd(a: Traced, change: Traced) -> Traced:
    values, u, v = Svd(True).of(a)
    is_own = identity(values, values.shape[-1]) != 0
    others = np.where(is_own[:, None] | is_own, 1, values[..., None, None, :]).prod(-1)
    others, inner = np.where(is_own, 0, others), adjoint(u) @ change @ v
    middle = np.where(is_own, others @ diagonal(inner)[..., None], -others * inner)
    return _det(u @ adjoint(v), False)[..., None, None] * (v @ middle @ adjoint(u))

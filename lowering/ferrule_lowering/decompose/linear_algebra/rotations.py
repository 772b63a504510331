"""Sweeps of Givens rotations, and the loop that repeats them until a matrix is fully deflated."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule.control.loops import while_loop
from ferrule.numpy.statistics import squared_size
from ferrule.ops.running import Recurrence
from ferrule.trace.tracer import Traced, Tracer
from ferrule_lowering.decompose.linear_algebra.steps import counted, largest, places, shifted, take

#: Sweeps per row of the matrix, as in LAPACK. Two or three are usually enough.
MOST_SWEEPS = 30


def rotation(x: Traced, y: Traced) -> tuple[Traced, Traced, Traced]:
    """Returns the cosine and sine that zero `y`, and the new `x`. Assumes a matrix scaled to ~1."""
    info, squared = np.finfo(x.dtype), squared_size(x) + squared_size(y)
    is_idle, length = (y == 0) | (squared < info.tiny / info.eps), np.sqrt(squared)
    return (
        np.where(is_idle, 1, x / length),
        np.where(is_idle, 0, y / length),
        np.where(is_idle, x, length),
    )


def rotate_in_order(rows: Traced, cosines: Traced, sines: Traced) -> Traced:
    """Rotates each row with the next, in one pass. The last rotation must be the identity."""

    def step(j: Traced, row: Traced, cosine: Traced, sine: Traced) -> Any:
        following = take(rows, j + 1)
        return cosine * following - sine * row, cosine.conj() * row + sine.conj() * following

    return counted(step, rows[0], rows.shape[0], cosines, sines)[1]


def rotate_by_recurrence(rows: Traced, cosines: Traced, sines: Traced) -> Traced:
    """Like `rotate_in_order`, but in several passes that a GPU can run on all rows at once."""
    factors: Traced = np.broadcast_to(-shifted(sines, 1)[:, None], rows.shape)
    terms = shifted(cosines, 1, 1)[:, None] * rows
    passed: Traced = Tracer(Recurrence(0, False)(factors.value, terms.value))
    turned = cosines[:-1, None].conj() * passed[:-1] + sines[:-1, None].conj() * rows[1:]
    return np.concatenate([turned, passed[-1:]])


def last_coupling(couplings: Traced) -> Traced:
    return largest(np.where(couplings != 0, places(couplings.shape[0]), 0))


def is_coupled(couplings: Traced) -> Traced:
    return (couplings != 0) | (shifted(couplings, 1) != 0)


def until_apart(
    sweep: Callable[..., Any], couplings: Callable[[Any], Traced], state: Any
) -> tuple[Any, Traced]:
    """Sweeps until the off-diagonal `couplings` are 0. Returns the state, and whether they are."""
    size = couplings(state).shape[0]

    def goes_on(carry: tuple[Traced, Any]) -> Traced:
        return (couplings(carry[1]) != 0).any() & (carry[0] < MOST_SWEEPS * size)

    _, last = while_loop(goes_on, lambda c: (c[0] + 1, sweep(*c)), (np.int32(0), state))
    return last, (couplings(last) == 0).all()

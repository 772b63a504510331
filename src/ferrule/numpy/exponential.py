"""The exponential of a matrix."""

import math
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.composites.matrices import identity
from ferrule.control.loops import fori_loop
from ferrule.numpy.decompositions import matrices
from ferrule.numpy.reductions import detached
from ferrule.numpy.solving import solved
from ferrule.trace.running import staged
from ferrule.trace.tracer import Traced

#: For each precision: the Padé degree, and the largest norm at which it is accurate (Higham, 2005).
_SINGLE, _DOUBLE = (7, 3.9), (13, 5.37)


@staged
def expm(a: Any) -> Any:
    """Returns the matrix exponential of `a`, by scaling and squaring, like `scipy.linalg.expm`."""
    a = matrices("expm", a, square=True)
    degree, most = _DOUBLE if dtypes.real_dtype(a.dtype) == dtypes.FLOAT64 else _SINGLE
    norm = detached(np.abs(a)).sum(-2, keepdims=True).max(-1, keepdims=True, initial=0)
    halvings = np.where(np.isfinite(norm) & (norm > most), np.ceil(np.log2(norm / most)), 0)
    a = a * np.exp2(-halvings)
    weights = [math.comb(degree, n) / math.perm(2 * degree, n) for n in range(degree + 1)]
    powers = [identity(a, a.shape[-1]), a @ a]
    while len(powers) <= degree // 2:
        powers.append(powers[-1] @ powers[1])
    even, odd = (sum(w * x for w, x in zip(weights[n::2], powers, strict=True)) for n in (0, 1))
    odd = a @ odd

    def squared(n: Any, x: Traced) -> Traced:
        return np.where(n < halvings, x @ x, x)

    start = solved("expm", even - odd, even + odd, checked=False)
    return fori_loop(0, halvings.max(initial=0).astype(np.int64), squared, start)

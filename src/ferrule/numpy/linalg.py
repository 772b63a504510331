"""The names of `numpy.linalg`, with functions that make traced arrays inside a trace.

It adds `cho_solve`, `expm`, `lu` and `solve_triangular`, which NumPy lacks.
"""

import numpy as _numpy

from ferrule.numpy.decompositions import lu
from ferrule.numpy.exponential import expm
from ferrule.numpy.namespace import mirror as _mirror
from ferrule.numpy.solving import cho_solve, solve_triangular

__getattr__, _names = _mirror(_numpy.linalg)
__all__ = ["cho_solve", "expm", "lu", "solve_triangular"]
__all__ += _numpy.linalg.__all__


def __dir__() -> list[str]:
    return sorted({*_names(), *__all__})

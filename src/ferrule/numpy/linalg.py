"""The names of `numpy.linalg`, with functions that make traced arrays inside a trace.

It also has two that NumPy lacks.
"""

import numpy as _numpy

from ferrule.numpy.decompositions import lu
from ferrule.numpy.namespace import mirror as _mirror
from ferrule.numpy.solving import solve_triangular

__getattr__, _names = _mirror(_numpy.linalg)
__all__ = ["lu", "solve_triangular"]
__all__ += _numpy.linalg.__all__


def __dir__() -> list[str]:
    return sorted({*_names(), *__all__})

"""The names of `numpy.linalg`, with functions that make traced arrays inside a trace."""

import numpy as _numpy

from ferrule.numpy.namespace import mirror as _mirror

__getattr__, __dir__ = _mirror(_numpy.linalg)
__all__ = list(_numpy.linalg.__all__)

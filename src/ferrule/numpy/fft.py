"""The names of `numpy.fft`, with functions that make traced arrays inside a trace."""

import numpy as _numpy

from ferrule.numpy.namespace import mirror as _mirror

__getattr__, __dir__ = _mirror(_numpy.fft)
__all__ = list(_numpy.fft.__all__)

"""A NumPy namespace whose functions make traced arrays inside a trace and plain ones outside.

Plain `np.*` calls reach the same implementations, but only when an argument is a traced array. This
module is also the Array API namespace of traced arrays.
"""

import numpy as _numpy

from ferrule.numpy import (  # noqa: F401 (importing them registers their functions)
    arithmetic as _arithmetic,
    choosing as _choosing,
    complexes as _complexes,
    contraction as _contraction,
    counting as _counting,
    creation as _creation,
    cumulative as _cumulative,
    determinants as _determinants,
    elementary as _elementary,
    fft,
    floating as _floating,
    fourier as _fourier,
    grids as _grids,
    indexing as _indexing,
    integers as _integers,
    joining as _joining,
    least_squares as _least_squares,
    linalg,
    norms as _norms,
    ordering as _ordering,
    padding as _padding,
    products as _products,
    python_numbers as _python_numbers,
    quantiles as _quantiles,
    reductions as _reductions,
    signals as _signals,
    special as _special,
    statistics as _statistics,
    taking as _taking,
    ufunc_methods as _ufunc_methods,
    views as _views,
)
from ferrule.numpy.index_tricks import (  # noqa: F401 (`__all__` has NumPy's names)
    c_,
    mgrid,
    ndarray,
    ogrid,
    r_,
)
from ferrule.numpy.namespace import mirror as _mirror, mirrored as _mirrored

__getattr__, __dir__ = _mirror(_numpy)
__all__ = [name for name in _numpy.__all__ if not name.startswith("_")]
__array_api_version__ = _numpy.__array_api_version__
__array_namespace_info__ = _numpy.__array_namespace_info__
lib = _mirrored(_numpy.lib, stride_tricks=_mirrored(_numpy.lib.stride_tricks))
sliding_window_view = lib.stride_tricks.sliding_window_view

"""Finds the error that NumPy itself would raise for a call with malformed arguments."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import errors
from ferrule.dims import Dim
from ferrule.trace.storage import Stored
from ferrule.trace.strides import typical

#: Calls on larger arrays are not replayed in NumPy, as that might take long.
_MOST_ELEMENTS = 2**24
_CLASSES: dict[type[Exception], type[errors.FerruleError]] = {
    np.exceptions.AxisError: errors.AxisError,
    IndexError: errors.IndexingError,
    OverflowError: errors.RangeError,
    ZeroDivisionError: errors.DivisionError,
    TypeError: errors.DTypeError,
    ValueError: errors.ArgumentError,
}


def _stand_in(value: Any) -> Any:
    if isinstance(value, Stored):
        shape = tuple(map(typical, value.shape))
        if math.prod(shape) > _MOST_ELEMENTS:
            raise MemoryError
        return np.ones(shape, value.dtype)
    if type(value) in (list, tuple):
        return type(value)(map(_stand_in, value))
    if isinstance(value, Dim):
        return typical(value)
    return value.copy() if isinstance(value, np.ndarray) else value


def explained(
    name: str, function: Any, args: Sequence[Any], options: dict[str, Any]
) -> errors.FerruleError | None:
    """Explains a call whose traced implementation failed with a built-in exception.

    Replays the call in NumPy on arrays of ones, and returns NumPy's error as a Ferrule error.
    Returns None if the replay does not show that the caller is at fault.
    """
    try:
        with np.errstate(all="ignore"):
            function(*map(_stand_in, args), **{key: _stand_in(x) for key, x in options.items()})
    except (MemoryError, Warning, np.linalg.LinAlgError):  # the stand-in arrays may cause these
        pass
    except Exception as refusal:
        kinds = (ours for built_in, ours in _CLASSES.items() if isinstance(refusal, built_in))
        return next(kinds, errors.StructureError)(f"{name}: {refusal}")
    return None

"""Decides when an operand of another library gets to handle a call, as NEP 13 and NEP 18 ask."""

import functools
from collections.abc import Iterable
from numbers import Number
from typing import Any

import numpy as np

from ferrule.array_types import has_own_meaning, overrides
from ferrule.dims import Dim
from ferrule.trace.storage import Stored


@functools.lru_cache(maxsize=256)
def _is_foreign(kind: type) -> bool:
    """Returns False for Ferrule's types and for plain arrays of any library, which are traced."""
    return has_own_meaning(kind) or not (
        issubclass(kind, Stored | Dim | Number | np.generic | list | tuple | range)
        or hasattr(kind, "__dlpack__")
    )


def has_override(kinds: Iterable[type], protocol: str) -> bool:
    """Whether any foreign type in `kinds` overrides the NumPy protocol method `protocol`."""
    return any(overrides(kind, protocol) and _is_foreign(kind) for kind in kinds)


@functools.lru_cache(maxsize=256)
def has_own_ways(kind: type) -> bool:
    """Whether NumPy may treat a value of this type specially, instead of reading its elements."""
    protocols = "__array_ufunc__", "__array_function__"
    return has_own_meaning(kind) or any(has_override([kind], each) for each in protocols)


def takes_operator(other: Any) -> bool:
    """Whether an array's operator should defer to the reflected operator of `other`."""
    kind: type = type(other)
    if hasattr(kind, "__array_ufunc__"):
        return other.__array_ufunc__ is None
    return _is_foreign(kind) and getattr(other, "__array_priority__", 0) > 0


def takes_operator_of_number(other: Any) -> bool:
    """Like `takes_operator`, for a Python number, which ignores NumPy's protocols."""
    kind: type = type(other)
    return takes_operator(other) or (_is_foreign(kind) and not hasattr(kind, "__array__"))

"""Tells plain arrays from array types with a meaning of their own, such as labels or units."""

import functools

import numpy as np

_ARITHMETIC = "sub", "truediv", "floordiv", "pow", "matmul"
#: Sequences have `+` and `*` too, so those operators do not show that a type does arithmetic.
_OWN_ARITHMETIC = "__array_ufunc__", "__array_function__", *(f"__{x}__" for x in _ARITHMETIC)
#: What a subclass of ndarray may override without changing any result.
_HOUSEKEEPING = frozenset(
    """
    __array_finalize__ __array_priority__ __class_getitem__ __copy__ __deepcopy__ __delattr__
    __dir__ __doc__ __format__ __getstate__ __hash__ __init__ __init_subclass__ __module__ __new__
    __reduce__ __reduce_ex__ __repr__ __setattr__ __setstate__ __sizeof__ __str__
    """.split()  # noqa: SIM905
)
_BEHAVIOUR = frozenset(dir(np.ndarray)) - _HOUSEKEEPING


@functools.lru_cache(maxsize=256)
def has_own_meaning(kind: type) -> bool:
    """Whether code could give different results on this array type than on a plain ndarray.

    That holds for an ndarray subclass that overrides NumPy's behaviour, and for any other array
    type that has its own arithmetic but no DLPack, which marks a plain tensor.
    """
    if issubclass(kind, np.ndarray):
        added = (base for base in kind.__mro__ if base not in np.memmap.__mro__)
        return any(not _BEHAVIOUR.isdisjoint(vars(base)) for base in added)
    if issubclass(kind, np.generic) or hasattr(kind, "__dlpack__"):
        return False
    is_array = hasattr(kind, "__array__") or hasattr(kind, "shape")
    return is_array and any(hasattr(kind, name) for name in _OWN_ARITHMETIC)


def overrides(kind: type, protocol: str) -> bool:
    """Whether the type has an `__array_ufunc__` or `__array_function__` other than NumPy's."""
    default = getattr(np.ndarray, protocol)
    return getattr(kind, protocol, default) is not default

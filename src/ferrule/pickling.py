"""Pickles the result of `jit` or `script`: by name if it is importable, otherwise with its code."""

import io
import operator
import pickle
import sys
from typing import Any

import cloudpickle


def reduced(wrapper: Any) -> str | tuple[Any, ...]:
    """Implements `__reduce__`. Plain pickle rejects lambdas and the closures of transforms."""
    if _is_importable(wrapper):
        return wrapper.__qualname__

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # Keep nested wrappers in this same pickle, as a function may refer to itself.
            if type(value) is type(wrapper) and not _is_importable(value):
                return object.__new__, (type(value),), value.__getstate__()
            return super().reducer_override(value)

    Pickler(file := io.BytesIO()).dump(wrapper)
    return pickle.loads, (file.getvalue(),)


def _is_importable(wrapper: Any) -> bool:
    try:
        found = operator.attrgetter(wrapper.__qualname__)(sys.modules[wrapper.__module__])
    except (AttributeError, KeyError):
        return False
    return found is wrapper and wrapper.__module__ != "__main__"

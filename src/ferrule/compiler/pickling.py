"""Pickles a jitted function: by name if a module has it, and otherwise with its code."""

import io
import operator
import pickle
import sys
from typing import Any

import cloudpickle


def reduced(jitted: Any) -> str | tuple[Any, ...]:
    """Plain pickle takes no lambda, and none of the closures that a transform gives."""
    if _is_importable(jitted):
        return jitted.__qualname__

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # In this same pickle, as a function may refer to itself.
            if type(value) is type(jitted) and not _is_importable(value):
                return object.__new__, (type(value),), value.__getstate__()
            return super().reducer_override(value)

    Pickler(file := io.BytesIO()).dump(jitted)
    return pickle.loads, (file.getvalue(),)


def _is_importable(jitted: Any) -> bool:
    try:
        found = operator.attrgetter(jitted.__qualname__)(sys.modules[jitted.__module__])
    except (AttributeError, KeyError):
        return False
    return found is jitted and jitted.__module__ != "__main__"

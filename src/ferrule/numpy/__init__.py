"""NumPy's names, with functions that make traced arrays inside a trace and plain ones outside.

Plain `np.*` calls reach the same implementations, but only when a traced array takes part.
"""

from typing import Any

import numpy as _numpy

from ferrule.numpy import (  # noqa: F401 (importing them registers their functions)
    arithmetic as _arithmetic,
    creation as _creation,
    elementary as _elementary,
    indexing as _indexing,
    joining as _joining,
    products as _products,
    reductions as _reductions,
    views as _views,
)
from ferrule.trace.dispatch import public_form as _public_form


def __getattr__(name: str) -> Any:
    """A name that has no traced form is NumPy's own, which refuses traced arrays by its name."""
    if name.startswith("__"):
        raise AttributeError(name)
    return _public_form(getattr(_numpy, name))


def __dir__() -> list[str]:
    return [name for name in dir(_numpy) if not name.startswith("_")]

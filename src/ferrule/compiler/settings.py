"""Reads numeric settings from environment variables."""

import contextlib
import math
import os

from ferrule.errors import ArgumentError


def setting(name: str, default: float, unit: str) -> float:
    text = os.environ.get(name) or default
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise ArgumentError(f"{name} must be a number of {unit}, not {text!r}")

"""Faults that remain on vulkan. Each asserts what is right."""

import numpy as np
import pytest

import ferrule as fr
from ferrule.runtime.vulkan_features import needed_features
from support import normal


def open_fault(reason, raises=AssertionError):
    return pytest.mark.xfail(raises=raises, reason=reason, strict=True)


@open_fault("indices are int64 and stored booleans int8, which Vulkan does not promise")
@pytest.mark.parametrize(
    "function",
    [np.sin, lambda x: x % x.T, np.tril, lambda x: np.linalg.solve(x, x)],
    ids=["sin", "remainder", "tril", "solve"],
)
def test_a_float32_program_needs_no_optional_integers_on_vulkan(function):
    assert not needed_features(fr.jit(function, target="vulkan").compile(normal(2, 2)))

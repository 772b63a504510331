"""Other libraries' code on traced arrays."""

import os
import subprocess
import sys

import numpy as np
import pytest
import xarray
from einops import array_api as einops

import ferrule as fr
from cases import CUBE
from support import assert_same, central_difference, directions_like, inner, leaves


def with_einops(x):
    patches = einops.rearrange(x, "b h (w p) -> b (h w) p", p=2)
    pooled = einops.reduce(patches, "b n p -> p b", "max") + einops.reduce(x, "b h w -> b", "mean")
    packed, shapes = einops.pack([pooled, einops.repeat(x[:, 0, 0], "b -> b k", k=3)], "b *")
    return einops.unpack(packed, shapes, "b *")


def with_xarray(x):
    field = xarray.DataArray(x, dims=("time", "y", "x"), coords={"y": [10, 20, 30]})
    anomaly = field - field.mean("time")
    profile = np.tanh(anomaly.sel(y=20)).transpose("x", "time") * field.std(("y", "x"))
    joined = xarray.concat([field.isel(x=0), field.where(field > 0, 0).max("x")], "y")
    return (
        profile.data,
        joined.cumsum("y").data,
        field.diff("x").sum("y").data,
        field.dot(field).data,
    )


def with_scipy(x):
    from scipy import special, stats

    return special.softmax(x, axis=1), stats.zscore(x, axis=2), special.logsumexp(x, axis=0)


def assert_works_traced(function):
    x = CUBE.astype(np.float64)
    assert_same(fr.jit(function)(x), function(x))
    loss = lambda x: sum(np.sum(np.sin(each)) for each in leaves(function(x)))
    direction = directions_like(x)
    assert_same(
        inner(fr.grad(loss)(x), direction), central_difference(loss, [x], [direction]), 1e-6
    )


@pytest.mark.parametrize("function", [with_einops, with_xarray])
def test_a_library_works_on_traced_arrays_and_under_grad(function):
    assert_works_traced(function)


@pytest.mark.slow
def test_scipy_works_on_traced_arrays_and_under_grad():
    """SciPy reads its setting when it is first imported, so this needs a process of its own."""
    code = "import test_libraries as t; t.assert_works_traced(t.with_scipy)"
    environment = {**os.environ, "SCIPY_ARRAY_API": "1"}
    subprocess.run(
        [sys.executable, "-c", code], cwd=os.path.dirname(__file__), env=environment, check=True
    )

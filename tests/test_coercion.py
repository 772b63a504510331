"""A Program and a bundle take the same arguments, and give for them what `jit` and NumPy do."""

from collections import OrderedDict, deque

import ml_dtypes
import numpy as np
import pytest

import ferrule as fr
from ferrule import nesting
from ferrule.errors import DTypeError, RangeError, ShapeError, StructureError, UnsupportedError
from models import Layer, Prediction
from support import assert_same

ONE = np.float32(1)
EXAMPLES = {
    "byte": np.uint8(0),
    "bytes": np.zeros((1, 2), np.uint8),
    "flag": np.False_,
    "long": np.uint64(0),
    "real": ONE,
    "reals": np.zeros((1, 2), np.float32),
    "none": np.zeros(0, np.int8),
    "brain": np.zeros(1, ml_dtypes.bfloat16),
    "nibbles": np.zeros(2, ml_dtypes.int4),
    "nest": {"layer": Layer(ONE, ONE), "pair": (ONE, None), "queue": deque([ONE])},
}
NEST = {"layer": Layer(ONE, 2 * ONE), "pair": (3 * ONE, None), "queue": deque([4 * ONE])}


def numbers(x):
    return nesting.flatten(x)[0]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    exporter = fr.Exporter()
    for name, example in EXAMPLES.items():
        exporter.add(name, numbers, example, examples=())
    exporter.save(path := tmp_path_factory.mktemp("coercion"), [fr.Target("cpu").arch])
    return fr.load(path)


def callers(model, name):
    return getattr(model, name), fr.program(numbers, EXAMPLES[name])


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("byte", 255, np.uint8(255)),
        ("byte", True, np.uint8(1)),
        ("flag", np.array(2, "u1").view(bool), np.True_),
        ("long", 2**64 - 1, np.uint64(2**64 - 1)),
        ("real", 3, np.float32(3)),
        ("real", 2**70, np.float32(2**70)),
        ("real", np.array(0.1, ">f4"), np.float32(0.1)),
        ("reals", [[1, 0.1]], np.float32([[1, 0.1]])),
        ("reals", ([np.float64(0.1), 2],), np.float32([[0.1, 2]])),
        ("bytes", [(0, 255)], np.uint8([[0, 255]])),
        ("bytes", [range(2)], np.uint8([[0, 1]])),
        ("bytes", [[np.int64(7), np.array(8)]], np.uint8([[7, 8]])),
        ("bytes", [np.uint8([7, 8])], np.uint8([[7, 8]])),
        ("none", [], np.int8([])),
        ("brain", [2**70], np.array([2.0**70], ml_dtypes.bfloat16)),
        ("nest", NEST, NEST),
        ("nest", OrderedDict(queue=[4], pair=[3, None], layer={"bias": 2, "w": 1}), NEST),
    ],
)
def test_what_is_taken(model, name, given, meant):
    for function in callers(model, name):
        assert_same(function(given), numbers(meant))


@pytest.mark.parametrize(
    ("name", "given", "kind", "cause"),
    [
        ("byte", 256, RangeError, "256 does not fit uint8"),
        ("byte", -1, RangeError, "-1 does not fit uint8"),
        ("byte", 1.0, DTypeError, r"must be u8\[\], not f64\[\]"),
        ("byte", np.int64(1), DTypeError, r"must be u8\[\], not i64\[\]"),
        ("flag", 1, DTypeError, r"must be bool\[\], not i64\[\]"),
        ("long", 2**64, RangeError, "does not fit uint64"),
        ("real", 1j, DTypeError, "not c128"),
        ("real", np.float64(1), DTypeError, "not f64"),
        ("real", "1", DTypeError, "is a str"),
        ("real", [1.0], ShapeError, r"must be f32\[\], not f64\[1\]"),
        ("reals", np.zeros((2, 1), "f4"), ShapeError, r"must be f32\[1,2\], not f32\[2,1\]"),
        ("reals", [np.zeros(2)], DTypeError, r"not f64\[1,2\]"),
        ("reals", [[1, 2], [3]], ShapeError, "not rectangular"),
        ("reals", [[1, None]], DTypeError, "is a NoneType"),
        ("reals", [np.ma.zeros(2, "f4")], UnsupportedError, "MaskedArray"),
        ("bytes", [[300, -1]], RangeError, "does not fit uint8"),
        ("bytes", [[np.int64(300), np.int64(-1)]], RangeError, "does not fit uint8"),
        ("bytes", [np.array([300, -1])], DTypeError, r"must be u8\[1,2\], not i64\[1,2\]"),
        ("bytes", [[1, 0.5]], DTypeError, "not f64"),
        ("nibbles", [8, 0], DTypeError, r"must be i4\[2\], not i64"),
        ("nest", {**NEST, "pair": (3, 4)}, StructureError, "pair.1 must be None"),
        ("nest", {**NEST, "pair": (3,)}, StructureError, "pair must be a sequence of 2, not 1"),
        ("nest", {**NEST, "layer": Prediction(1, 2)}, StructureError, "lacks 'w', 'bias'"),
        ("nest", 1, StructureError, "must have the keys"),
    ],
)
def test_what_is_refused(model, name, given, kind, cause):
    for function in callers(model, name):
        with pytest.raises(kind, match=cause):
            function(given)


def test_jit_gives_a_python_number_a_dtype_by_the_same_rule(model):
    """It has no types to fit its arguments to, but the carry of a loop has one."""
    carried = fr.jit(lambda x: [fr.fori_loop(0, 1, lambda i, carry: x, np.uint8(0))])
    for function in (carried, *callers(model, "byte")):
        assert_same([function(255), function(np.uint8(255))], [[np.uint8(255)]] * 2)
        with pytest.raises(RangeError, match="does not fit uint8"):
            function(256)
        for given in (1.0, np.int64(1)):
            with pytest.raises(fr.FerruleError, match=r"u8\[\].* [fi]64\[\]"):
                function(given)


def test_jit_reads_an_array_by_the_same_rule(model):
    for function in (fr.jit(numbers), *callers(model, "reals")):
        assert_same(function(np.array([[1], [2]], ">f4").T), [np.float32([[1, 2]])])
        with pytest.raises(UnsupportedError, match="MaskedArray"):
            function(np.ma.zeros((1, 2), "f4"))


def test_a_bundle_refuses_a_traced_argument(model):
    with pytest.raises(fr.errors.TraceError):
        fr.program(model.real, ONE)

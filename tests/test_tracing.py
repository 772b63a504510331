"""What traced code sees: nests, weak scalars, captures and errors."""

import collections
import dataclasses
import itertools
import operator

import numpy as np
import pytest

import ferrule as fr
import ferrule.numpy as fnp
from cases import DTYPES
from support import assert_same, normal

X = normal(2, 3)
Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass(frozen=True)
class Layer:
    weight: np.ndarray
    extras: dict


def test_nests_go_in_and_come_out():
    nest = {"b": [Point(X, (1.5, None))], "a": Layer(X[0], {"inner": Layer(X[1], {})})}
    program = fr.program(lambda n: n, nest)
    assert_same(program(nest), nest)
    assert "n.a.extras.inner.weight: f32[3]" in str(program)


@pytest.mark.parametrize("function", [np.add, np.divide, np.less, np.logaddexp, operator.mul])
def test_dtypes_promote_as_in_numpy(function):
    values = [np.ones(2, dtype) for dtype in DTYPES] + [True, 2, 1.5, np.float32(2), np.int8(1)]
    for a, b in itertools.product(values, repeat=2):
        assert_same(fr.program(function, a, b)(a, b), function(a, b), label=f"{a!r}, {b!r}")


def test_python_arithmetic_keeps_a_scalar_weak_and_numpy_does_not():
    function = lambda x, a: (x * (a * 2 - 1), x * np.sqrt(a), x * (a > 1), x + (a > 1) + (a > 0))
    assert_same(fr.program(function, X, 2.0)(X, 2.0), function(X, 2.0))


def test_a_python_integer_that_does_not_fit_raises():
    small = np.ones(2, np.int8)
    with pytest.raises(OverflowError, match="300 does not fit int8"):
        fr.program(lambda x: x + 300, small)
    with pytest.raises(OverflowError, match="does not fit int8"):
        fr.program(np.add, small, 1)(small, 300)


def test_a_captured_array_is_copied_when_it_is_used():
    table = np.arange(3.0)

    def function(x):
        first = x + table
        table[0] = 100
        return first, x + table

    program = fr.program(function, table * 0)
    table[1] = -1
    np.testing.assert_array_equal(program(table * 0), [[0, 1, 2], [100, 1, 2]])


def test_a_scalar_is_rebound_and_a_view_without_axes_is_written():
    def function(x, scalar):
        x = x.copy()
        element, view = x[0, 0], x[1, 1, ...]
        element += 1
        view += 1
        scalar += 1
        return x, element, scalar

    assert_same(fr.program(function, X, X[0, 0])(X, X[0, 0]), function(X, X[0, 0]))


def test_out_writes_through_a_view():
    def function(x):
        y = np.zeros_like(x)
        np.multiply(x[0], 2, out=y[1])
        np.sum(x, axis=0, out=y[0])
        return y

    assert_same(fr.program(function, X)(X), function(X))


def test_ferrule_numpy_makes_traced_arrays_only_inside_a_trace():
    def function(x, i):
        table = fnp.zeros(3, fnp.float32)
        table[i] = x[0, 0]
        return table + fnp.arange(3)[i] + fnp.array([x[0, 0], 1, 2]) + fnp.eye(3)[i] * fnp.pi

    assert type(fnp.zeros(3)) is np.ndarray
    assert_same(fr.program(function, X, 1)(X, 1), function(X, 1))
    assert fr.eval_shape(lambda x: x.__array_namespace__().sum(x), X).shape == ()


def write_argument(x):
    x[0] = 1


def write_capture(x):
    y = x.copy()
    fr.scan(lambda c, _: (c, y.__iadd__(c)), x, length=2)


def write_plain(x):
    np.zeros(3)[0] = x[0, 0]


def add_to_plain(x):
    total = np.zeros(3)
    total += x[0]


MISTAKES = [
    (lambda x: x if x.sum() > 0 else -x, TypeError, "np.where or fr.cond.*fr.iterate"),
    (lambda x: int(x[0, 0]), TypeError, "np.where"),
    (lambda x: np.array([x, x]), TypeError, "np.stack"),
    (lambda x: np.arange(9)[x.argmax()], TypeError, "import ferrule.numpy as np"),
    (write_plain, TypeError, "zeros_like"),
    (add_to_plain, TypeError, "a = a \\+ x"),
    (write_argument, ValueError, "(?s)an argument.*\\.copy\\(\\)"),
    (write_capture, ValueError, "(?s)captured.*\\.copy\\(\\)"),
    (lambda x: np.broadcast_to(x, (2, 2, 3)).__iadd__(1), ValueError, "read-only"),
    (lambda x: np.sort_complex(x), TypeError, "numpy.sort_complex is not supported"),
    (lambda x: np.isnat(x), TypeError, "isnat is not supported"),
    (lambda x: x.tofile("x"), AttributeError, "numpy.ndarray.tofile is not supported"),
    (lambda x: np.unique(x, axis=0), TypeError, "numpy.unique.*axis"),
    (lambda x: x[:: x.argmax()], TypeError, "arange"),
    (lambda x: x[0, 0, 0], IndexError, "too many indices"),
    (lambda x: x[x], IndexError, "float32"),
    (lambda x: x + x.T, ValueError, "add: .*\\(2, 3\\) and \\(3, 2\\)"),
    (lambda x: x @ x, ValueError, "matmul: .*f32\\[2,3\\] by f32\\[2,3\\]"),
    (lambda x: np.einsum("ij,ij->k", x, x), ValueError, "einsum"),
    (lambda x: x.reshape(4, -1), ValueError, "reshape"),
    (lambda x: x.sum(2), np.exceptions.AxisError, "axis 2"),
    (lambda x: x[:0].max(), ValueError, "empty"),
    (lambda x: x & x, TypeError, "bitwise_and"),
    (lambda x: x.astype(int).__itruediv__(2), TypeError, "cannot cast"),
    (lambda x: x * np.ma.masked_array(X), TypeError, "MaskedArray"),
]


@pytest.mark.parametrize(("function", "built_in", "message"), MISTAKES)
def test_a_mistake_names_its_cause_and_the_users_line(function, built_in, message):
    with pytest.raises(built_in, match=message) as caught:
        fr.program(function, X)
    assert isinstance(caught.value, fr.FerruleError)
    location = caught.value.location
    assert location.path == __file__
    assert 0 <= location.line - function.__code__.co_firstlineno <= 2


def test_a_tracer_that_escapes_cannot_be_used():
    kept = []
    fr.program(kept.append, X)
    for use in (
        lambda: kept[0] + 1,
        lambda: fr.program(lambda x: x + kept[0], X),
        lambda: float(kept[0]),
    ):
        with pytest.raises(fr.FerruleError, match="outside the trace"):
            use()


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda x: np.eye(2).dot(x), "write a @ b"),
        (lambda x: max(x[0], 0), "np.maximum"),
        (lambda x: np.float32(x[0]), "Cast with .astype"),
        (lambda x: np.r_[x, 1], "np.concatenate"),
        (lambda x: np.apply_along_axis(np.sum, 0, x), "fr.vmap"),
        (lambda x: np.ones(x.argmax()), "Make the argument static"),
    ],
)
def test_a_common_slip_gets_its_own_way_out(function, advice):
    with pytest.raises(fr.FerruleError, match=advice) as caught:
        fr.program(function, np.ones(2))
    assert advice in caught.value.hint and "lambda x" in caught.value.location.code

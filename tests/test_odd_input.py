"""Empty axes, lists of traced scalars and malformed arguments, against what NumPy does."""

import itertools

import numpy as np
import pytest

import ferrule as fr
import ferrule.numpy as fnp
from ferrule import nn
from support import assert_same, normal

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X = normal(3, 3)


def written(write, x, *args):
    write(x := x.copy(), *args)
    return x


def assert_like_numpy(call, x=X, label=""):
    """`call` takes a module and an array. It gives NumPy's result, or NumPy's class of error."""
    traced = lambda x: call(fnp, x)
    try:
        expected = call(np, x)
    except (TypeError, ValueError, IndexError) as error:
        built_in = next(each for each in type(error).__mro__ if each.__module__ == "builtins")
        with pytest.raises(built_in) as caught:
            fr.program(traced, x)(x)
        assert isinstance(caught.value, fr.FerruleError), label
        assert caught.value.location.path == __file__
    else:
        assert_same(fr.program(traced, x)(x), expected, label=label)


REDUCTIONS = """all any argmax argmin count_nonzero cumprod cumsum max mean median min nanargmax
    nancumsum nanmax nanmean nanmedian nanprod nanstd nansum nanvar prod ptp std sum var
    nanpercentile nanquantile percentile quantile"""


@pytest.mark.parametrize("name", REDUCTIONS.split())
def test_a_reduction_of_an_empty_array_or_a_scalar(name):
    levels = [(0.5,), ([0.25, 0.5],)] if name.endswith("ile") else [()]
    shapes = (0,), (0, 2), (2, 0), (0, 0), ()
    for shape, axis, q in itertools.product(shapes, (None, 0, -1), levels):
        call = lambda np, x, axis=axis, q=q: getattr(np, name)(x, *q, axis=axis)
        assert_like_numpy(call, np.ones(shape, np.float32), f"{shape} {axis} {q}")


@pytest.mark.parametrize("subscripts", ["ii->i", "ii", "ii,i->i", "ij,j->i"])
def test_only_the_axes_of_different_operands_broadcast_in_an_einsum(subscripts):
    call = lambda np, x: np.einsum(subscripts, x, *[np.ones(3)] * subscripts.count(","))
    for shape in [(1, 3), (3, 1), (1, 1), (0, 0), (2, 3)]:
        assert_like_numpy(call, normal(*shape), str(shape))


def listed(x):
    return [listed(row) for row in x] if x.ndim else x


WITH_LISTS = [
    lambda np, x: (np.diag(listed(x[0])), np.diag(listed(x)), np.kron(listed(x), x)),
    lambda np, x: (np.argsort(listed(x)), np.meshgrid(listed(x[0]), listed(x[1]))),
    lambda np, x: (np.column_stack([listed(x[0]), x[1]]), np.block([[x[0, 0], x[0, 1]]])),
    lambda np, x: (np.add.reduce(listed(x)), np.maximum.accumulate(listed(x))),
    lambda np, x: (np.add.outer(listed(x[0]), [1.0]), np.add.reduceat(listed(x[0]), [0, 2])),
    lambda np, x: (np.diff(x[0], prepend=listed(x[1])), np.trapezoid(x, listed(x[0]))),
    lambda np, x: np.gradient(x[0], listed(np.sort(x[1]))),
    lambda np, x: np.histogram(x[0], listed(np.sort(x[1])), weights=listed(x[2])),
    lambda np, x: np.interp(listed(x[0]), [-1, 0, 1], listed(x[1] * 1j)),
    lambda np, x: written(np.put, x, [0, 4], listed(x[1])),
    lambda np, x: written(np.putmask, x, listed(x > 0), listed(x[1])),
    lambda np, x: (np.r_[x[0], 0.0], np.r_[x[0, 0], [x[1, 1], 2], 1:3], np.r_[x, x], np.r_[x[0]]),
    lambda np, x: (np.c_[x[0], x[1]], np.c_[x, x[0]], np.c_[x[0, 0], 1], np.r_[x[0, 0] : 2 : 3j]),
    lambda np, x: (np.r_["1", x, x], np.r_["0,2", x[0], x], np.r_["1,3,1", x[0], x[1]]),
    lambda np, x: (np.r_["0,3,0", x, x], np.r_["0,3,-2", x[0], x[1]], np.c_["0", x[0], x[1]]),
]
ODD = [
    lambda np, x: np.r_["sideways", x],
    lambda np, x: np.r_[x, x[0]],
    lambda np, x: (written(np.putmask, x, x > 0, []), written(np.fill_diagonal, x, [])),
    lambda np, x: written(lambda y: y.flat.__setitem__(slice(2), []), x),
    lambda np, x: (np.partition(x[:0, 0], 1), np.squeeze(x[0, 0], 0), np.indices(())),
    lambda np, x: np.quantile(x * 1j, 0.5),
    lambda np, x: np.interp(x, [0, 1], [0, 1], period=0),
    lambda np, x: np.correlate(x[0, 0], x[0]),
    lambda np, x: np.linalg.outer(x, x[0]),
    lambda np, x: np.linalg.cross(x[:, :2], x),
    lambda np, x: np.vsplit(x[0], 3),
    lambda np, x: np.compress([[True]], x),
    lambda np, x: np.digitize(x, x[0, 0]),
    lambda np, x: np.add.accumulate(x[0, 0]),
    lambda np, x: np.expand_dims(x, None),
    lambda np, x: np.rot90(x, axes=(0,)),
    lambda np, x: np.diagonal(x, "main"),
    lambda np, x: np.lexsort([]),
    lambda np, x: np.delete(x, 9, 0),
    lambda np, x: np.repeat(x, [1, 2], 0),
    lambda np, x: np.fill_diagonal(x.copy()[0], 1),
    lambda np, x: x[:1.5],
    lambda np, x: [
        np.unravel_index(np.argsort(x, None), (3, 3), each) for each in ("c", "f", None)
    ],
    lambda np, x: (x.ravel("f"), x.reshape(9, order="f"), written(np.put, x.copy("f").T, 1, 7)),
    lambda np, x: np.unravel_index(np.argmax(x), (3, 3), "K"),
    lambda np, x: x.astype("f4", "sideways"),
    lambda np, x: (np.sort(x, kind="mergesort"), np.isin(x, x[0], kind="sort")),
    lambda np, x: np.sort(x, kind="bubble"),
    lambda np, x: np.argsort(x, kind="bubble"),
    lambda np, x: np.partition(x, 1, kind="stable"),
    lambda np, x: np.isin(x, x[0], kind="hash"),
    lambda np, x: np.choose(np.argsort(x), [x, x], mode="nearest"),
    lambda np, x: np.choose(np.argsort(x), [x, x], mode=None),
    lambda np, x: (np.argwhere(x[0, 0]), np.argwhere(x[0, 0] * 0)),
    lambda np, x: np.linalg.multi_dot([x]),
    lambda np, x: np.linalg.multi_dot([x, x[0], x]),
]


@pytest.mark.parametrize("call", WITH_LISTS)
def test_ferrule_numpy_takes_lists_of_traced_scalars(call):
    assert_same(fr.program(lambda x: call(fnp, x), X)(X), call(np, X))


@pytest.mark.parametrize("call", ODD)
def test_an_odd_call_gives_numpys_result_or_class_of_error(call):
    assert_like_numpy(call)


def test_r_and_c_are_numpys_own_outside_a_trace():
    assert_same((fnp.r_[1:3, 0.5], fnp.c_[X, X[0]]), (np.r_[1:3, 0.5], np.c_[X, X[0]]))


def test_an_error_in_the_users_own_code_stays_as_it_is():
    with pytest.raises(KeyError, match="missing"):
        fr.program(lambda x: fnp.stack({}[key] for key in ["missing"]), X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: nn.assemble(3, [1]), "a piece must be a sequence of 2"),
        (lambda x: nn.contract(x, x, 1), "contracting must be a sequence"),
        (lambda x: nn.conv(x[None], x[None], groups=None), "groups must be a plain integer"),
        (lambda x: nn.dynamic_slice(x, 0, (1, 1)), "start_indices must be a sequence"),
        (lambda x: nn.one_hot(x, (2, 3)), "shape|size"),
        (lambda x: nn.pad(x, 0, (1, 1)), "padding must be a sequence"),
        (lambda x: nn.running(x, "argmax", initial=0), "a sequence of 3"),
        (lambda x: nn.top_k(x, 1.5), "k must be a plain integer"),
    ],
)
def test_a_malformed_argument_of_nn_is_named(call, message):
    with pytest.raises(fr.FerruleError, match=message):
        fr.program(call, X)


def error_of(function, *args):
    with pytest.raises(fr.FerruleError) as caught:
        fr.program(function, *args)
    return caught.value


@pytest.mark.parametrize(
    "function", [lambda x: np.arange(x.shape[0]), lambda x: np.arange(0, x.shape[0], 2)]
)
def test_a_plain_range_of_a_symbolic_size_does_not_blame_a_condition(function):
    error = error_of(function, fr.Spec((fr.Dim("n"),), float))
    assert "while" not in error.message and "like=x" in error.hint


def test_no_advice_names_the_import_that_is_in_use():
    def write(x, np=fnp):
        plain = np.frombuffer(bytearray(48))
        plain[0] = x[0, 0]

    def add(x, np=fnp):
        plain = np.frombuffer(bytearray(24))
        plain += x[0]

    put = lambda x: fnp.put(fnp.frombuffer(bytearray(48)), 0, x)
    for function in (write, add, put, lambda x: fnp.sort_complex([x[0, 0], x[0, 1]])):
        hint = error_of(function, X).hint
        assert "import" not in hint and "np.empty" in hint

"""Who sees a write after a reshape depends on NumPy's memory order. Here NumPy is the judge."""

import copy
import operator
import random

import numpy as np
import pytest

import ferrule as fr
import ferrule.numpy as fnp
from ferrule.errors import ReadOnlyError, TraceError
from ferrule.trace import memory_order
from ferrule.trace.strides import order_of_copy
from support import assert_same

X = np.arange(24.0).reshape(2, 3, 4)
MATRIX = X[0, :2, :3].copy()


def turned(x, rng):
    return x.transpose(rng.sample(range(x.ndim), x.ndim))


def sliced(x, rng):
    choices = slice(None), slice(None), slice(None, None, -1), slice(None, None, 2), slice(-2, None)
    return x[tuple(rng.choice(choices) for _ in x.shape)]


def gathered(x, rng):
    index = [slice(None)] * x.ndim
    for axis in rng.sample(range(x.ndim), rng.randint(1, min(2, x.ndim))):
        index[axis] = rng.choice([[0, -1], np.array([[0, 0], [-1, 0]]), [-1, 0]])
    if rng.random() < 0.3:
        index = [..., np.arange(x.shape[-1]) != 1]
    return x[tuple(index)]


def reshaped(x, rng):
    shapes = [(-1,), (x.shape[0], -1), (-1, x.shape[-1]), (1, *x.shape), x.shape[::-1]]
    return x.reshape(rng.choice(shapes), order=rng.choice("CCF"))


def in_another_order(x, rng):
    order = rng.sample(range(x.ndim), x.ndim)
    return x.transpose(order).copy().transpose(np.argsort(order))


#: Their results have an order that a trace always knows.
KNOWN = [
    turned,
    turned,
    sliced,
    reshaped,
    lambda x, rng: x.ravel(rng.choice("CF")),
    lambda x, rng: x * 2,
    lambda x, rng: x + in_another_order(x, rng),
    lambda x, rng: x[..., :1] - in_another_order(x, rng)[:1],
    lambda x, rng: x + np.ones(x.shape, order=rng.choice("CF")),
    lambda x, rng: np.negative(x, order=rng.choice("CFK")),
    lambda x, rng: np.where(x > 3, x, in_another_order(x, rng)),
    lambda x, rng: x.astype(float, order=rng.choice("CFK"), copy=rng.random() < 0.5),
    lambda x, rng: x.copy(rng.choice("CFK")),
    lambda x, rng: rng.choice([np.copy, fnp.array, copy.copy, fnp.ascontiguousarray])(x),
    lambda x, rng: np.asarray(x, order=rng.choice("CF"), like=x),
    lambda x, rng: np.full_like(x, 7),
    lambda x, rng: np.ones(x.shape, order=rng.choice("CF"), like=x),
    lambda x, rng: np.broadcast_to(x, (2, *x.shape)).astype(float),
    lambda x, rng: rng.choice([np.sum, np.max, np.mean])(x[None], rng.randint(0, x.ndim)),
    lambda x, rng: x.min(rng.randrange(x.ndim), keepdims=True),
    lambda x, rng: np.take(x, [0, -1], rng.randrange(x.ndim)),
    lambda x, rng: rng.choice([np.cumsum, np.sort])(x, rng.randrange(x.ndim)),
    lambda x, rng: np.clip(x, 2, in_another_order(x, rng)),
]
OTHERS = [
    gathered,
    gathered,
    lambda x, rng: x.copy("A"),
    lambda x, rng: np.concatenate([x, x], rng.randrange(x.ndim)),
    lambda x, rng: np.einsum("...i->i...", x) + 1,
    lambda x, rng: np.einsum("...i,...i->i...", x, x),
    lambda x, rng: np.quantile(x, [0, 1.0], 0),
    lambda x, rng: np.pad(x, 1),
    lambda x, rng: np.roll(x, 1, 0),
]


def chain(seed, steps):
    """Makes arrays from one another, flattens some, writes to some, and returns them all."""

    def function(x):
        rng, arrays = random.Random(seed), [x.copy()]
        for _ in range(4):
            y = rng.choice(steps)(rng.choice(arrays[-2:]), rng)
            arrays.append(y if y.size < 500 and y.ndim < 5 else arrays[0])
        for value in (-1, -2):
            arrays.append(rng.choice([reshaped, KNOWN[4]])(rng.choice(arrays[2:]), rng))
            rng.choice(arrays[-2:])[-1] = value
        return arrays

    return function


def test_writes_after_views_and_arithmetic_reach_what_they_reach_in_numpy():
    for seed in range(150):
        function = chain(seed, KNOWN)
        assert_same(fr.program(function, X)(X), function(X), label=seed)


def test_a_write_after_any_function_is_numpys_or_is_refused():
    refused = 0
    for seed in range(150):
        function = chain(seed, KNOWN[:6] + OTHERS)
        try:
            found = fr.program(function, X)(X)
        except TraceError as error:
            assert "memory order" in error.message
            refused += 1
        else:
            assert_same(found, function(X), label=seed)
    assert 0 < refused < 75


def calls(x):
    """For each function that has a rule, arguments that give a result with several axes."""
    whole, flat = np.zeros(x.shape, int), x.ravel()
    solvable = x * 0 + np.eye(3)
    binary = "append cross isclose isin kron outer polyval inner"
    along = """argmax argmin argsort cumprod cumsum nancumprod nancumsum nanmax nanmean nanmin
        nanprod nanstd nansum nanvar ptp sort all amax amin any max mean min prod std sum var
        average count_nonzero median"""
    unary = """angle array asanyarray asarray around ascontiguousarray copy diagflat diff empty_like
        fft.fft fft.fft2 fft.fftshift fft.ifft fft.ifft2 fft.irfft fft.rfft gradient nan_to_num
        ones_like round sinc tril triu zeros_like"""
    table = dict.fromkeys(unary.split(), (x,))
    table |= dict.fromkeys(along.split(), (x, 1))
    table |= dict.fromkeys(binary.split(), (x, x))
    table |= {name: ([x, x],) for name in ("block", "column_stack", "concatenate", "dstack")}
    table |= {name: ([x, x],) for name in ("hstack", "stack", "vstack")}
    table |= dict.fromkeys(("empty", "indices", "ones", "zeros"), ((2, 3),))
    table |= dict.fromkeys(("eye", "identity", "tri"), (3,))
    table |= {name: (x, x.mT.copy()) for name in ("dot", "matmul", "linalg.matmul")}
    return table | {
        "append": (x, x, 1),
        "astype": (x, np.float32),
        "choose": (whole, [x, x]),
        "clip": (x, 1, 2),
        "compress": ([True, True], x, 1),
        "corrcoef": (x[0],),
        "cov": (x[0],),
        "diag": (flat,),
        "full": ((2, 3), flat[0]),
        "full_like": (x, 1),
        "interp": (x, flat, flat),
        "linalg.cholesky": (solvable,),
        "linalg.inv": (solvable,),
        "linalg.norm": (x, None, 1),
        "linalg.outer": (flat, flat),
        "linalg.solve": (solvable, solvable),
        "meshgrid": (flat[:2], flat[:3]),
        "pad": (x, 1),
        "polyval": (flat[:2], x),
        "repeat": (x, 2, 1),
        "resize": (x, (3, 5)),
        "roll": (x, 1, 1),
        "searchsorted": (flat, x),
        "select": ([x > 1], [x]),
        "take": (x, [0, 1], 1),
        "take_along_axis": (x, whole, 1),
        "tensordot": (x, x, ([1], [1])),
        "tile": (x, 2),
        "ufunc.accumulate": (np.add, x, 1),
        "ufunc.outer": (np.add, x, x),
        "ufunc.reduce": (np.add, x, 1),
        "where": (x > 1, x, 0),
    }


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 0, 2), (0, 2, 1), (1, 2, 0)])
def test_every_order_that_a_trace_takes_as_known_is_numpys(axes):
    def results(x, module):
        found = {}
        for name, args in calls(x.transpose(axes)).items():
            if name.startswith("ufunc."):
                found[name] = getattr(args[0], name[6:])(*args[1:])
            else:
                found[name] = operator.attrgetter(name)(module)(*args)
        for name in ("cumulative_sum", "cumulative_prod"):
            found[name] = getattr(np, name)(x.transpose(axes), axis=1)
        return {name: y[-1] if isinstance(y, tuple) else y for name, y in found.items()}

    cube = np.arange(27.0).reshape(3, 3, 3)
    expected = results(cube, np)
    assert expected.keys() == set(" ".join(memory_order.NAMES.values()).split())

    def compare(x):
        found = results(x, fnp)
        known = {name: y for name, y in found.items() if y.storage.is_order_known}
        assert len(known) == len(found) or axes != (0, 1, 2)
        assert {name: order_of_copy(y.shape, y.element_strides) for name, y in known.items()} == {
            name: order_of_copy(y.shape, expected[name].strides) for name, y in known.items()
        }

    fr.program(compare, cube)


def zero_through_reshape(y):
    z = y.reshape(-1)
    z *= 0
    return y


def test_a_reshape_of_gathered_columns_is_a_copy():
    function = lambda x: zero_through_reshape(x[:, [0, 2]])
    assert_same(fr.program(function, MATRIX)(MATRIX), MATRIX[:, [0, 2]])


def test_only_an_array_that_may_have_seen_the_write_is_refused():
    def function(x, which):
        y = np.einsum("ij,ij->ji", x, x)
        z = y.reshape(-1)
        z[0] = 5
        return (y, z)[which]

    assert_same(fr.program(lambda x: function(x, 1), MATRIX)(MATRIX), function(MATRIX, 1))
    with pytest.raises(TraceError, match=r"(?s)z\[0\] = 5.*memory order.*\.copy\(\)"):
        fr.program(lambda x: function(x, 0), MATRIX)


def test_a_loop_cannot_write_to_what_may_be_a_view_of_a_capture():
    def function(x):
        y = np.einsum("ij,ij->ji", x, x)
        return fr.fori_loop(0, 2, lambda i, total: total + zero_through_reshape(y).sum(), 0.0)

    with pytest.raises(ReadOnlyError, match="captured"):
        fr.program(function, MATRIX)


def test_a_symbolic_size_that_may_be_1_leaves_a_reshape_open():
    function = lambda x: zero_through_reshape(x.copy().T)
    with pytest.raises(TraceError, match="memory order"):
        fr.program(function, fr.Spec((fr.Dim("n"), 3), float))
    assert_same(fr.program(function, fr.Spec((fr.Dim("n", 2), 3), float))(MATRIX), MATRIX.T)


def test_operands_that_disagree_give_an_unknown_order_once_numpy_may_reuse_a_temporary():
    function = lambda x, y: zero_through_reshape(x.T * 2 + y)
    small, large = (np.ones((128, n), complex) for n in (127, 128))
    assert_same(fr.program(function, small, small.T.copy())(small, small.T.copy()), small.T * 0)
    with pytest.raises(TraceError, match="memory order"):
        fr.program(function, large, large)


def test_setting_a_shape_or_a_dtype_changes_that_array_alone():
    def function(x):
        y = x.copy()
        view, bits = y[:], y[1]
        y.shape = (3, -1)
        y[0] = 9
        bits.dtype = np.int64
        return y, view, bits

    assert_same(fr.program(function, MATRIX)(MATRIX), function(MATRIX))


@pytest.mark.parametrize(
    ("change", "built_in"),
    [
        (lambda x: setattr(x.T, "shape", 6), AttributeError),
        (lambda x: setattr(x, "shape", 5), ValueError),
        (lambda x: setattr(x[0, 0], "shape", 1), AttributeError),
        (lambda x: setattr(x, "ndim", 1), AttributeError),
        (lambda x: setattr(x, "T", x), AttributeError),
        (lambda x: setattr(x, "label", 1), AttributeError),
        (lambda x: delattr(x, "shape"), AttributeError),
        (lambda x: x.label, AttributeError),
        (lambda x: operator.delitem(x, 0), ValueError),
    ],
)
def test_a_change_that_numpy_refuses_is_refused_with_the_users_line(change, built_in):
    with pytest.raises(built_in):
        change(MATRIX.copy())
    with pytest.raises(built_in) as caught:
        fr.program(lambda x: change(x.copy()), MATRIX)
    assert caught.value.location.path == __file__

"""Arrays whose length depends on a traced mask."""

import numpy as np
import pytest

import ferrule as fr
from support import (
    alone,
    assert_same,
    assert_target_matches_interpreter,
    central_difference,
    normal,
    operations,
)

X = normal(4, 6, dtype=np.float64)


def written(write):
    def f(x):
        write(x := x.copy())
        return x

    return f


def through_a_function(x):
    x[x > 0] = np.sqrt(x[x > 0]) * 2


def by_a_statistic(x):
    positive = x > 0
    x[positive] -= x[positive].sum() / (1 + x[positive].size)


def in_another_order(x):
    x[x > 0] = x[x > 0][::-1].cumsum()


def rows_and_columns(x):
    x[x[:, 0] > 0] += x[0]
    x[1:, x[0] < 0] *= 2
    x[x[:, 1] > 0, [2]] = 5


FIXED = {
    **{
        f.__name__: written(f)
        for f in (through_a_function, by_a_statistic, in_another_order, rows_and_columns)
    },
    "a sum of a product": lambda x: x[x > 0] @ np.exp(x)[x > 0],
    "a mask of a mask": lambda x: (y := x[x > -1])[y < 1].sum(),
    "reductions": lambda x: (
        np.log(x[x > 0]).sum() + x[x < 0].prod() + x[x > -9].max() + (x[x > 0] > 1).any()
    ),
    "columns": lambda x: x[:, x[0] > 0].sum(1),
    "indices": lambda x: (2 * x)[np.nonzero(x < 0)].sum() + np.flatnonzero(x > 0).sum(),
}
RAGGED = {
    "elements": lambda x: x[x > 0],
    "rows": lambda x: x[x[:, 0] > 0] + 1,
    "nonzero": lambda x: np.nonzero(x > 0),
    "where": lambda x: np.where(x[0] > 0),
    "argwhere": lambda x: np.argwhere(x < 0),
    "compress": lambda x: np.compress(x[0] > 0, x, 1),
    "unique": lambda x: np.unique(np.round(x), return_counts=True),
    "a single truth": lambda x: x[0][x[0, 0] > 0],
}


@pytest.mark.parametrize("name", FIXED | RAGGED)
def test_against_numpy_with_some_none_and_all_selected(name):
    program = fr.program(f := (FIXED | RAGGED)[name], X)
    for x in X, -np.abs(X), np.abs(X):
        assert_same(program(x), f(x))


@pytest.mark.slow_on("vulkan")
def test_compiled(target):
    assert_target_matches_interpreter({name: (f, [X]) for name, f in FIXED.items()}, target)
    jitted = fr.jit(f := lambda x: (x[x > 0], x[x > 0].mean()), target=target)
    for x in X, np.abs(X):
        assert_same(jitted(x), f(x))


@pytest.mark.parametrize("name", FIXED)
def test_gradient(name):
    def loss(x):
        return np.sum(FIXED[name](x) ** 2)

    direction = normal(4, 6, dtype=np.float64, seed=1)
    expected = central_difference(loss, [X], [direction])
    assert np.sum(fr.grad(loss)(X) * direction) == pytest.approx(expected, rel=1e-6)


def test_elementwise_work_through_one_mask_moves_no_element():
    assert not {"gather", "with_size"} & set(operations(fr.program(FIXED["through_a_function"], X)))


def test_nor_does_a_reduction_of_such_work():
    assert not {"gather", "scatter_set"} & set(operations(fr.program(FIXED["reductions"], X)))


def test_lengths_that_differ_raise():
    def mismatched(x):
        x[x > 0] = x[x < 0]

    with pytest.raises(ValueError, match="as many true elements"):
        fr.program(written(mismatched), X[0, :3])(np.array([1.0, -1, -2]))
    with pytest.raises(IndexError, match="does not fit"):
        fr.program(lambda x: x[x[0] > 0], X)


def test_a_bundle_cuts_its_results_to_their_lengths(tmp_path):
    def select(count, x, k):
        return count + (x > 0).sum(), (x[x[:, 0] > 0], np.nonzero(x > 0), x[:k, 1:])

    exporter = fr.Exporter(state=np.int64(0))
    exporter.add("select", select, fr.Spec((fr.Dim("length0"), 3), float), fr.Spec((), int))
    exporter.save(tmp_path, alone("cpu"))
    model, x = fr.load(tmp_path), np.random.default_rng(0).normal(size=(9, 3))
    for args in (x, 4), (x[:5], 7), (-abs(x), 0):
        assert_same(model.select(*args), select(0, *args)[1])
    assert model.state == (x > 0).sum() + (x[:5] > 0).sum()
    fr.verify(tmp_path)

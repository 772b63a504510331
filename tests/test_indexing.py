"""Random indices, views and writes, against NumPy."""

import operator
from pathlib import Path

import numpy as np
import pytest

import ferrule as fr
from support import assert_same, assert_target_matches_interpreter, normal, operations


def random_index(rng, shape, arrays):
    """An index, in which a function stands for an array that is to be traced."""
    items, count = [], int(rng.integers(1, 4))
    for size in shape[: rng.integers(0, len(shape) + 1)]:
        kind = rng.choice(["slice", "slice", "int", "array", "traced"]) if size else "slice"
        if kind == "slice":
            start, stop = (
                rng.choice([None, None, int(rng.integers(-size - 1, size + 2))]) for _ in "ab"
            )
            items.append(slice(start, stop, int(rng.choice([1, 1, 1, 2, -1, -2]))))
        elif kind == "int":
            items.append(int(rng.integers(-size, size)))
        else:
            values = rng.integers(-size, size, [(), (count,), (2, 1)][rng.integers(3)])
            position = len(arrays)
            arrays.append(values if values.ndim else values[()])
            items.append(operator.itemgetter(position) if kind == "traced" else arrays[-1])
        if rng.random() < 0.15:
            items.append(None)
    return [*items, ...] if rng.random() < 0.2 else items


def random_program(seed, steps=6):
    """Makes views and copies of an array, writes through them, and returns them all."""
    rng = np.random.default_rng(seed)
    start = normal(*rng.integers(1, 5, rng.integers(1, 4)), seed=seed)
    arrays, actions, live = [], [], [start.copy()]

    def choose():
        n, other = rng.integers(len(live), size=2)
        index = random_index(rng, live[n].shape, arrays)
        order, size = rng.permutation(live[n].ndim), live[n].size
        shape = (2, -1) if size and size % 2 == 0 and rng.random() < 0.5 else (size,)

        def at(traced):
            return tuple(item(traced) if callable(item) else item for item in index)

        def assign(xs, traced):
            place = xs[n][at(traced)]
            xs[n][at(traced)] = np.flip(place) if np.ndim(place) else place + 1

        def add(xs, traced):
            xs[n][at(traced)] += xs[other].sum()

        def scale(xs, traced):
            xs[n] *= 2

        return rng.choice(
            ([scale] if np.isscalar(live[n]) else [assign, add, scale])
            + [lambda xs, traced: xs.append(xs[n][at(traced)])] * 3
            + [lambda xs, traced: xs.append(xs[n].transpose(order))]
            + [lambda xs, traced: xs.append(xs[n].reshape(shape))]
        )

    while len(actions) < steps:
        action = choose()
        action(live, arrays)
        c_ordered(live)
        actions.append(action)

    def program(x, traced):
        xs = [x.copy()]
        for action in actions:
            action(xs, traced)
        return xs

    return program, (start, arrays), live


def c_ordered(live):
    """Ferrule takes every computed array to be C-ordered, and NumPy's gathers need not be."""
    last = live[-1]
    if isinstance(last, np.ndarray) and not any(np.shares_memory(last, x) for x in live[:-1]):
        live[-1] = last.copy() if len(live) > 1 else last


def pulled_back(program):
    def gradient(x, traced):
        results, pullback = fr.vjp(lambda x: program(x, traced), x)
        return pullback(results)

    return gradient


@pytest.mark.parametrize("block", range(4))
def test_random_views_and_writes_match_numpy(block):
    for seed in range(150 * block, 150 * (block + 1)):
        program, args, expected = random_program(seed)
        assert_same(fr.program(program, *args)(*args), expected, label=f"seed {seed}")


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [range(12), range(12, 30)], ids=str)
def test_random_views_and_writes_and_their_gradients_on_every_target(seeds, target):
    programs = {seed: random_program(seed)[:2] for seed in seeds}
    calls = {
        str(seed): (pulled_back(f) if seed % 3 == 0 else f, args)
        for seed, (f, args) in programs.items()
    }
    assert_target_matches_interpreter(calls, target)


@pytest.mark.slow
def test_random_views_and_writes_in_a_loop_kernel():
    def in_loop(program):
        def step(x, _, traced):
            results = program(x, traced)
            return results[0] * 0.1, results

        return lambda x, traced: fr.scan(lambda c, _: step(c, _, traced), x, length=2)

    programs = {seed: random_program(seed)[:2] for seed in range(30, 70)}
    assert_target_matches_interpreter(
        {str(seed): (in_loop(f), args) for seed, (f, args) in programs.items()}, "cpu"
    )


X, FAR = np.array([5.0, 6.0, 7.0], np.float32), np.array([-4, 1, 10**12])


def with_modes(x, i):
    places = fr.at(x)[i]
    return (
        places.get(mode="clip"),
        places.get(mode="fill", fill_value=-1),
        places.set(0, mode="drop"),
        places.add(1, mode="drop"),
        places.add(1, mode="clip"),
        places.max(6.5, mode="clip"),
        places.min(5.5, mode="drop"),
    )


WITH_MODES = [[5, 6, 7], [-1, 6, -1], [5, 0, 7], [5, 7, 7], [6, 7, 8], [6.5, 6.5, 7], [5, 5.5, 7]]


def test_at_works_on_plain_arrays_and_leaves_them_alone():
    np.testing.assert_array_equal(with_modes(X, FAR), WITH_MODES)
    np.testing.assert_array_equal(X, [5, 6, 7])


@pytest.mark.slow_on("vulkan")
def test_a_mode_opts_out_of_the_check(target):
    np.testing.assert_array_equal(fr.jit(with_modes, target=target)(X, FAR), WITH_MODES)


@pytest.mark.slow_on("vulkan")
def test_an_index_out_of_range_raises_and_the_function_stays_usable(target):
    def uses(x, read, written, looped, dead):
        x[dead]
        total = fr.scan(lambda c, i: (c + x[i], None), np.float32(0), looped)[0]
        return x[read], fr.at(x)[written].add(1), total

    compiled, good = fr.jit(uses, target=target), [np.array([-3, 2])] * 4
    for position, line in enumerate(["x[read]", "x[read]", "x[i]", "x[dead]"]):
        for bad in (3, -4, 2**40):
            with pytest.raises(IndexError, match="axis 0 with size 3") as caught:
                compiled(X, *good[:position], np.array([0, bad]), *good[position + 1 :])
            assert isinstance(caught.value, fr.FerruleError)
            assert line in str(caught.value)
    assert compiled(X, *good)[2] == 12


def test_a_known_index_is_checked_while_tracing():
    for index in (3, -4, [0, 3], np.array([[5]])):
        with pytest.raises(IndexError, match="out of bounds for axis 0 with size 3"):
            fr.eval_shape(lambda x, index=index: x[index], X)
    assert "check" not in operations(fr.program(lambda x: x[[0, -1]], X))


@pytest.mark.slow_on("vulkan")
@pytest.mark.parametrize("count", [5, 70_000])
def test_the_last_of_equal_indices_wins_and_alone_has_a_gradient(count, target):
    places, values = np.arange(count) % 3, normal(count)
    set_them = lambda values, places: fr.at(X)[places].set(values)
    both = lambda v, p: (
        set_them(v, p),
        fr.grad(lambda v: set_them(v, p).sum())(v),
        fr.at(X)[p].add(1),
    )
    result, gradient, counts = fr.jit(both, target=target)(values, places)
    expected = X.copy()
    expected[places] = values
    np.testing.assert_array_equal(result, expected)
    np.testing.assert_array_equal(gradient, np.arange(count) >= count - 3)
    np.testing.assert_array_equal(counts, X + np.bincount(places))


def test_scatter_max_shares_the_gradient_among_ties():
    gradients = fr.grad(lambda x, v: fr.at(x)[[0, 0, 1]].max(v).sum(), (0, 1))(
        X, np.float32([9, 9, 6])
    )
    np.testing.assert_array_equal(gradients, [[0, 0.5, 1], [0.5, 0.5, 0.5]])


@pytest.mark.parametrize("mode", ["clip", "wrap"])
def test_no_index_is_clipped_into_a_symbolic_axis_that_is_empty(mode):
    specs = fr.Spec((fr.Dim("n", min=0),), "float32"), fr.Spec((fr.Dim("m", min=0),), "int64")
    take = fr.program(lambda x, i: np.take(x, i, mode=mode), *specs)
    assert take(np.float32([]), np.int64([])).shape == (0,)
    assert take(np.float32([3]), np.int64([5])) == 3
    with pytest.raises(IndexError, match="empty"):
        take(np.float32([]), np.int64([5]))


def test_unversioned_text_without_that_check_is_still_the_same():
    specs = fr.Spec((fr.Dim("n", min=0),), "float32"), fr.Spec((2,), "int64")
    former = Path(__file__).parent / "fixtures" / "former_clipping.mlir"
    assert not fr.diff(former, fr.program(lambda x, i: np.take(x, i, mode="clip"), *specs))

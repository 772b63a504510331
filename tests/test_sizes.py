"""Symbolic sizes that are equal are one type, however they were computed."""

import itertools

import numpy as np
import pytest

import ferrule as fr
from ferrule import dims
from support import assert_same, seeded

ANY = fr.Dim("n", min=0)


def shifted(x):
    z = x.copy()
    z[1:] = z[:-1]
    return z


def diffused(x):
    u = x.copy()
    u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])
    return u


MAY_BE_EMPTY = {
    "diff": lambda x: (np.diff(x), np.diff(x, 3), np.diff(x, prepend=0) + x),
    "shifted": shifted,
    "diffused": diffused,
    "trapezoid": np.trapezoid,
    "slice of a slice": lambda x: x[1:][1:] @ x[:-2],
    "ends": lambda x: x[:3] + x[-3:],
    "strided": lambda x: (x[1::2] + x[:-1:2], x[2::2] - x[1:-1:2]),
    "reversed": lambda x: x[:0:-1] + x[-2::-1] + x[1:],
    "rotated": lambda x: np.concatenate([x[-2:], x[:-2]]) + x,
    "compared": lambda x: x * (x[1:].shape == x[:-1].shape),
    "scanned": lambda x: fr.scan(lambda c, ab: (c + ab[0] * ab[1], c), 0.0, (x[1:], x[:-1])),
    "gradient": fr.grad(lambda x: (diffused(x) ** 2).sum()),
}


@pytest.mark.parametrize("name", MAY_BE_EMPTY)
def test_equal_sizes_that_may_be_zero_fit_each_other(name):
    function = MAY_BE_EMPTY[name]
    program = fr.program(function, fr.Spec((ANY,), "float64"))
    text = fr.lower(program)
    again = fr.from_stablehlo(text)
    assert fr.lower(again) == text
    for x in (np.arange(n) ** 2.0 for n in range(7)):
        assert_same([program(x), again(x)], [function(x)] * 2)


def test_they_fit_in_compiled_code(tmp_path):
    def function(x):
        return np.diff(x), shifted(x), diffused(x), x[2::2] - x[1:-1:2]

    spec, host = fr.Spec((ANY,), "float64"), [fr.Target("cpu").arch]
    fr.export(function, spec, path=tmp_path, targets=host, examples=())
    main = fr.load(tmp_path).main
    for x in (np.arange(n) ** 2.0 for n in range(6)):
        assert_same(main(x), function(x))


@pytest.mark.parametrize("least", [0, 2])
@pytest.mark.parametrize("step", [1, -1, 2])
def test_two_slices_have_one_type_only_if_they_have_one_length(least, step):
    x, ends = fr.Spec((fr.Dim("n", least),), "float32"), [None, -3, -1, 1, 2]
    slices = [slice(start, stop, step) for start in ends for stop in ends]
    types = fr.eval_shape(lambda x: [x[each] for each in slices], x)
    lengths = [[len(range(n)[each]) for n in range(least, 12)] for each in slices]
    for (a, first), (b, second) in itertools.combinations(zip(types, lengths, strict=True), 2):
        assert a != b or (first == second and hash(a) == hash(b))
        assert a == b or first != second or step == 2 or not any(first)


def test_a_canonical_form_has_the_value_of_its_size():
    rng, m = seeded("hinges"), fr.Dim("m", 1, 9)
    steps = [np.add, np.subtract, np.minimum, np.maximum] * 2 + [np.multiply, np.floor_divide]
    grid = list(itertools.product(range(14), (1, 4, 9)))
    for _ in range(300):
        size, values = ANY, [n for n, _ in grid]
        for step in rng.choice(steps, 4):
            k = int(rng.integers(1, 5))
            other = [k, k, k * ANY + 1, m][rng.integers(4)]
            others = [dims.substitute(other, {"n": a, "m": b}) for a, b in grid]
            size, values = step(size, other), step(values, others)
            size = size if isinstance(size, fr.Dim) else int(size)
        low, high = dims.bounds(size)
        assert low <= values.min() and values.max() <= high
        if isinstance(size, fr.Dim):
            size._terms = size._canonical
        assert [dims.substitute(size, {"n": a, "m": b}) for a, b in grid] == values.tolist()

"""What the back end makes of Python's loops: whole arrays, all cores, and small residuals."""

import sys
from pathlib import Path

import numpy
import pytest

import ferrule as fr
import ferrule.numpy as np
from ferrule_lowering.kernels.dispatch import Dispatch
from fuzz.scripts import check_control
from legalized import Legalized
from support import (
    assert_same,
    central_difference,
    directions_like,
    inner,
    normal,
    slow_except,
    together,
)

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
import loops
import scripted


def equations(program):
    for each in program.walk():
        yield each
        if isinstance(each.primitive, Dispatch) and each.primitive.contents:
            yield from equations(each.primitive.contents)


def names(function, *args):
    return [
        each.primitive.name for each in equations(Legalized(fr.script(function), *args).program)
    ]


@pytest.mark.parametrize("name", loops.KERNELS)
def test_each_kernel_of_the_benchmark_gives_numpys_answer(name):
    (plain, args), (function, _) = scripted.plain(name, "small"), scripted.scripted(name, "small")
    assert_same(Legalized(function, *args).by_kernel_code(*args), plain(*args))


@pytest.mark.parametrize(
    "name", slow_except(["cholesky", "gauss_seidel", "n_bodies"], scripted.DIFFERENTIATED)
)
def test_their_gradients_match_finite_differences(name, monkeypatch):
    monkeypatch.setattr("ferrule_lowering.optimize.residuals._FEWEST_ELEMENTS", 2)
    (plain, args), (function, _) = scripted.plain(name, "small"), scripted.scripted(name, "small")
    floats, directions = (
        tuple(n for n, x in enumerate(args) if x.dtype.kind == "f"),
        directions_like(args),
    )
    gradients = Legalized(fr.grad(scripted.loss_of(function), floats), *args).by_kernel_code(*args)
    expected = central_difference(scripted.loss_of(plain), args, directions)
    assert inner(gradients, [directions[n] for n in floats]) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "name", ["cholesky", "triangular_solves", "gauss_seidel", "alternating_directions"]
)
def test_reverse_mode_stores_no_array_for_each_step(name):
    function, args = scripted.scripted(name, "large")
    program = Legalized(fr.grad(scripted.loss_of(function)), *args).program
    largest = max(
        fr.dims.bounds(y.spec.size)[1] for each in equations(program) for y in each.results
    )
    steps = 50 if name == "alternating_directions" else 1  # each of which overwrites all
    assert largest <= 2 * steps * args[0].size


def transposed_sum(a, b):
    c = np.zeros_like(a)
    for i in range(len(a)):
        for j in range(len(a)):
            c[i, j] = a[j, i] + b[j] if a[i, j] > 0 else -b[-1 - i]
    return c


def running(a, b):
    a = a.copy()
    for i in range(1, len(a)):
        for j in range(len(a)):
            a[i, j] += a[i - 1, j] * b[j]
    return a


def shifted(a, b):
    b = b.copy()
    for i in range(1, len(b)):
        b[i] = b[i - 1] + a[0, i]
    return b


def triangle(a, b):
    a = a.copy()
    for i in range(len(a)):
        for _ in range(60):
            a[i, :i] = a[i, :i] * 0.5 + b[:i]
        assert a[i, 0] < 99, "too large"
    return a


def test_only_the_loops_whose_steps_depend_on_each_other_stay():
    args = normal(40, 40), normal(40)
    counts = [
        sum(x in ("loop_kernel", "scan") for x in names(f, *args))
        for f in (transposed_sum, running, shifted)
    ]
    assert counts == [0, 1, 1]


def same_element(a, b):
    a = a.copy()
    for j in range(len(b)):
        if b[j] > 0:
            a[1, j] = a[0, j] + a[1, j]
        else:
            a[1, j] = -b[j]
    return a


def same_element_read_again(a, b):
    a, total = a.copy(), np.zeros_like(b)
    for j in range(len(b)):
        if b[j] > 0:
            a[1, j] = a[0, j] + a[1, j]
            total[j] = a[1, j]
        else:
            a[1, j] = -b[j]
    return a, total


def other_elements(a, b):
    a = a.copy()
    for j in range(len(b)):
        if b[j] > 0:
            a[1, j] = a[2, j]
        else:
            a[2, j] = a[1, j]
    return a


@pytest.mark.parametrize("function", [same_element, same_element_read_again, other_elements])
def test_branches_that_write_one_element_or_two_run_side_by_side(function):
    args = normal(3, 40), normal(40)
    assert not {"loop_kernel", "scan"} & set(names(function, *args))
    assert_same(Legalized(fr.script(function), *args).by_kernel_code(*args), function(*args))


def test_independent_steps_share_all_cores_and_still_fail_their_checks():
    args = normal(100, 100), normal(100)
    assert "parallel_kernel" in names(triangle, *args)
    calls = [(fr.script(f), args) for f in (transposed_sum, running, shifted, triangle)]
    function, arguments = together(calls)
    jitted = fr.jit(function)
    for found, expected in zip(jitted(arguments), function(arguments), strict=True):
        numpy.testing.assert_array_equal(found, expected)  # to the bit
    arguments[-1][1] = numpy.full(100, 60, numpy.float32)
    with pytest.raises(AssertionError, match="too large"):
        jitted(arguments)


@pytest.mark.slow
def test_generated_control_flow():
    assert not check_control(range(24), [])["faults"]
    assert not check_control([3, 4, 6], ["cpu"])["faults"]

"""Constructs and transforms nested at random, three deep."""

import numpy as np
import pytest

import ferrule as fr
from ferrule.ir.verifier import verify
from nesting import CONSTRUCTS, PYTHON, random_nest
from support import (
    assert_compiles_for_cuda,
    assert_target_matches_interpreter,
    central_difference,
    directions_like,
    inner,
    slow_except,
    together,
)


def summed(function):
    return lambda x, w: np.sum(function(x, w) * [1, 2, 3])


@pytest.mark.parametrize("seed", slow_except(range(40), range(150)))
def test_a_random_nest_matches_python_and_finite_differences(seed):
    label, function_for, args = random_nest(seed)
    program = fr.program(function_for(fr), *args)
    gradient = fr.program(fr.grad(summed(function_for(fr)), (0, 1)), *args)
    verify(program)
    verify(gradient)
    expected = function_for(PYTHON)(*(x.astype(np.longdouble) for x in args))
    np.testing.assert_allclose(program(*args), expected.astype(float), 1e-4, 1e-5, err_msg=label)
    directions = directions_like(args)
    slope = central_difference(summed(program), args, directions)
    assert inner(gradient(*args), directions) == pytest.approx(slope, rel=1e-5, abs=1e-7), label


#: Between them these have every construct.
FIXED = [range(0, 6), range(6, 12)]


def fixed_calls(seeds):
    nests = map(random_nest, seeds)
    return {
        label: (fr.value_and_grad(summed(make(fr)), (0, 1)), args) for label, make, args in nests
    }


def test_the_fixed_nests_have_every_construct():
    labels = [label for seeds in FIXED for label in fixed_calls(seeds)]
    assert {name for label in labels for name in label.split(" of ")} == set(CONSTRUCTS)


@pytest.mark.slow
@pytest.mark.parametrize("seeds", FIXED, ids=str)
def test_fixed_nests_on_every_target(seeds, target):
    assert_target_matches_interpreter(fixed_calls(seeds), target, 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("seeds", FIXED, ids=str)
def test_fixed_nests_compile_for_cuda(seeds):
    assert_compiles_for_cuda(*together(list(fixed_calls(seeds).values())))

"""Each row of the table: against NumPy, finite differences, a loop, and on every target."""

import warnings
from operator import itemgetter

import numpy as np
import pytest

import cases
import cases_library
import ferrule as fr
from ferrule.ir.verifier import verify
from ferrule.ops.pointwise import ELEMENTWISE
from ferrule_lowering.pipeline import legalize
from ferrule_lowering.target import Machine
from support import (
    assert_compiles_for_cuda,
    assert_same,
    assert_target_matches_interpreter,
    central_difference,
    directions_like,
    inner,
    is_float,
    operations,
    python_vmap,
    together,
    tree_map,
    widened,
)

CASES, SMOOTH = cases.CASES | cases_library.CASES, cases.SMOOTH | cases_library.SMOOTH
#: Small rows that have all the table's primitives. test_primitives.py compiles these.
BASIC = [
    *("negative", "absolute", "exp", "expm1", "sin", "cos", "tanh", "log1p", "sqrt", "log", "log2"),
    *("log10", "floor", "ceil", "rint", "sign", "divide", "maximum", "minimum", "arctan2", "fmod"),
    *("power", "where", "sum", "max", "prod", "argmax", "matmul", "transpose", "broadcast"),
    *("concatenate", "triangles", "reversed_slice", "assign_slice", "assign_strided", "empty"),
    *("assign_rows", "ufunc_at", "int32", "integer_unary", "view", "float16", "bfloat16", "cumsum"),
    *("cumprod", "running_extremes", "running_logaddexp", "sort", "activations", "softmax"),
    *("sparse_cross_entropy", "attention", "conv", "fold", "random"),
]


def in_groups(names, count):
    """Each group is one module. There are several so that the workers can share them out."""
    return [names[start::count] for start in range(count)]


GROUPS = in_groups([name for name in CASES if name not in BASIC], 6)


def numpy_result(name):
    function, args = CASES[name]
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        return function(*args)


def pulled_back(function):
    def gradients(*args):
        result, pullback = fr.vjp(function, *args)
        return pullback(tree_map(lambda y: y + 1 if y.dtype.kind == "f" else y, result))

    return gradients


@pytest.mark.parametrize("name", CASES)
def test_the_interpreter_gives_numpys_result(name):
    function, args = CASES[name]
    program = fr.program(function, *args)
    verify(program)
    assert_same(program(*args), numpy_result(name))


@pytest.mark.parametrize("name", CASES)
def test_legalization_keeps_the_result(name):
    function, args = CASES[name]
    for machine in (Machine("cpu", kernels=True), Machine("vulkan")):
        legal, _ = legalize(fr.program(function, *args), machine)
        verify(legal)
        assert_same(list(legal(*args)), fr.tree.leaves(numpy_result(name)))


@pytest.mark.parametrize("name", SMOOTH)
@pytest.mark.parametrize("order", [1, 2])
def test_jvp_matches_finite_differences(name, order):
    function, args = CASES[name][0], widened(CASES[name][1])
    function = function if order == 1 else pulled_back(function)
    directions = directions_like(args)
    tangents = fr.jvp(function, args, directions)[1]
    assert_same(tangents, central_difference(function, args, directions), 1e-5)


@pytest.mark.parametrize("name", SMOOTH)
def test_vjp_is_the_transpose_of_jvp(name):
    function, args = CASES[name][0], widened(CASES[name][1])
    result, pullback = fr.vjp(function, *args)
    tangents, cotangents = directions_like(args), directions_like(result, seed=2)
    forward = inner(fr.linearize(function, *args)[1](*tangents), cotangents)
    assert inner(tangents, pullback(cotangents)) == pytest.approx(forward, rel=1e-10, abs=1e-12)


@pytest.mark.parametrize("name", CASES)
def test_vmap_matches_a_loop_whichever_arguments_are_mapped(name):
    function, args = CASES[name]
    everything = range(len(args))
    for mapped in {tuple(everything), *((position,) for position in everything)}:

        def of_mapped(*lanes, mapped=mapped):
            given = dict(zip(mapped, lanes, strict=True))
            return function(*(given.get(n, arg) for n, arg in enumerate(args)))

        stacks = [
            np.stack([args[n], args[n] * 0.75 if is_float(args[n]) else args[n][::-1]])
            for n in mapped
        ]
        given = dict(zip(mapped, stacks, strict=True))
        in_axes = [0 if n in mapped else None for n in everything]
        found = fr.vmap(function, in_axes)(*(given.get(n, arg) for n, arg in enumerate(args)))
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            assert_same(found, python_vmap(of_mapped)(*stacks))


def with_gradients(names):
    """For each row its result and, if it is smooth, its gradients, which share most kernels."""

    def both(function):
        return lambda *args: (function(*args), pulled_back(function)(*args))

    return {
        name: (both(CASES[name][0]), CASES[name][1]) if name in SMOOTH else CASES[name]
        for name in names
    }


@pytest.mark.slow
@pytest.mark.parametrize("group", range(len(GROUPS)))
def test_results_and_gradients_on_every_target_match_the_interpreter(group, target):
    assert_target_matches_interpreter(with_gradients(GROUPS[group]), target)


def as_loop_step(function):
    """Two steps, whose arguments come through the carry so that no work leaves the loop."""

    def step(carry, keep):
        return tree_map(lambda x: np.where(keep, x, x[::-1] if x.ndim else -x), carry), function(
            *carry
        )

    return lambda *args: fr.scan(step, args, np.array([False, True]))[1]


@pytest.mark.slow
@pytest.mark.parametrize("names", [*in_groups(BASIC, 2), *GROUPS], ids=itemgetter(0))
def test_the_loop_kernel_matches_the_interpreter(names):
    calls = {name: (as_loop_step(CASES[name][0]), CASES[name][1]) for name in names}
    text = fr.lower(*together(list(calls.values())), target="cpu")
    assert "flow.dispatch @loop" in text and "scf.for %step" not in text
    assert_target_matches_interpreter(calls, "cpu")


@pytest.mark.slow
@pytest.mark.parametrize("group", range(len(GROUPS)))
def test_every_case_compiles_for_cuda(group):
    assert_compiles_for_cuda(*together([CASES[name] for name in GROUPS[group]]))


def test_the_table_covers_every_elementwise_primitive():
    programs = [fr.program(function, *args) for function, args in CASES.values()]
    programs.append(fr.program(pulled_back(np.sin), np.ones(2)))
    assert set(ELEMENTWISE) <= {name for program in programs for name in operations(program)}

"""Few programs that have every primitive between them, compiled for each target."""

from operator import itemgetter

import numpy as np
import pytest

import cases_science
import ferrule as fr
from cases import PLACES, ROW, X
from ferrule.passes import operation_names
from support import (
    alone,
    assert_compiles_for_cuda,
    assert_same,
    assert_target_matches_interpreter,
    operations,
    together,
)
from test_foreign import MLIR, cube
from test_operations import BASIC, CASES, in_groups, with_gradients

TOTAL = fr.Total()


def square_until(x):
    return fr.while_loop(lambda x: x < 20, lambda x: x * x, x)


def read_back(x, i):
    return fr.from_stablehlo(fr.lower(np.take, ROW, PLACES))(x, i)


def rounded(x):
    """Each of these is the rounding itself, with a derivative of its own."""
    return (
        fr.custom_jvp(lambda x: (np.rint(x), lambda t: t * x))(x)
        + fr.custom_vjp(lambda x: (np.rint(x), lambda g: (g * x,)))(x)
        + fr.detach(np.rint(x))
    ).sum()


#: What no row of the table of cases has.
OTHERS = {
    "loops": (lambda x: (fr.value_and_grad(square_until)(x[0] + 4), fr.scan(lambda c, y: (c * y, c), x[0], x)), [ROW]),
    "switch": (lambda i, x: fr.switch(i[0], [np.negative, np.square, np.flip], x), [PLACES, ROW]),
    "remat": (fr.value_and_grad(lambda x: fr.remat(np.square)(x * x).sum()), [ROW]),
    "custom rules": (lambda x: (rounded(x), fr.grad(rounded)(x)), [ROW]),
    "custom_transpose": (fr.custom_transpose(np.flip, np.flip), [ROW]),
    "total": (lambda x: TOTAL.collect(fr.vmap(TOTAL.add), x)[1], [ROW]),
    "check_status": (read_back, [ROW, PLACES]),
    "foreign code": (lambda x: fr.callback(np.sort, x, cube(MLIR)(x)), [X[:2, :3]]),
    "scatter_min": (lambda x, i: fr.at(x)[i].min(x[::-1]), [ROW, PLACES]),
    "traced slices": (lambda x, i: (x[i[0] :].sum(), fr.at(x)[i[0] : i[0] + 2].set(x[i[0] - 1 : i[0] + 1] @ np.eye(2, dtype="f4"))), [ROW, np.array([1, 0])]),
    "edge_case": (lambda x: np.interp(x, np.float32([-1, 0, 1, 2]), x), [ROW]),
    "accumulator_cast": (lambda h: np.einsum("i,i,i", h, h, h), [ROW.astype(np.float16)]),
    "reduce_precision": (lambda x, q: np.quantile(x, q, method="lower"), [ROW, np.float32(0.7)]),
    "complex": (lambda z: (z * z.conj(), z.real, z.imag, z.real * 1j), [ROW + 1j * ROW[::-1]]),
}  # fmt: skip
MODULES = {
    **{f"rows {n}": with_gradients(names) for n, names in enumerate(in_groups(BASIC, 3))},
    "others": OTHERS,
}
#: A GPU takes long to compile these for, so there test_science.py has them, as slow tests.
SCIENCE = {
    name: cases_science.cases("float32")[name][:2]
    for name in (
        *("cholesky", "qr", "eigh", "eig", "svd", "solve", "solve_triangular", "fft"),
        *("contract, scaled", "segmented_matmul", "segmented_outer"),
    )
}
SYMBOLIC = np.mean, fr.Spec((fr.Dim("n"),), "float32")


def test_these_programs_have_every_primitive():
    calls = [call for calls in (*MODULES.values(), SCIENCE) for call in calls.values()]
    programs = [fr.program(function, *args) for function, args in calls] + [fr.program(*SYMBOLIC)]
    # No program that runs has one of these: `collect` and `grad` replace the last two.
    transient = {"parameter", "total_add", "pullback"}
    assert operation_names() - {name for each in programs for name in operations(each)} == transient


@pytest.mark.parametrize("name", MODULES)
def test_each_target_matches_the_interpreter(name, target):
    assert_target_matches_interpreter(MODULES[name], target)


@pytest.mark.slow
def test_the_algorithms_of_science_match_the_interpreter():
    assert_target_matches_interpreter(SCIENCE, "cpu", 1e-4)


def test_a_symbolic_size_is_read_at_run_time(target, tmp_path):
    fr.export(*SYMBOLIC, path=tmp_path, targets=alone(target), examples=())
    assert_same(fr.load(tmp_path).main(ROW), ROW.mean())


@pytest.mark.parametrize("names", in_groups(BASIC, 2), ids=itemgetter(0))
@pytest.mark.slow
def test_the_rows_compile_for_cuda(names):
    assert_compiles_for_cuda(*together([CASES[name] for name in names]))


def test_the_others_compile_for_cuda():
    assert_compiles_for_cuda(*together(list(OTHERS.values())))

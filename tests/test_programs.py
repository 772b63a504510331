"""Programs: printing, verifying, simplifying, calling, and symbolic sizes."""

import dataclasses

import numpy as np
import pytest

import ferrule as fr
from ferrule import dims
from ferrule.errors import VerificationError
from ferrule.ir import Var
from ferrule.ir.verifier import verify
from support import assert_same, normal, operations, python_scan, seeded

X = normal(2, 3)


def nested(x):
    inner = lambda c, element: (c * element + 2, None)
    return fr.scan(lambda c, row: fr.scan(inner, c, row), np.float32(1), x)[0] * np.float32([1, 2])


def test_a_program_prints_its_constants_and_the_programs_it_carries():
    assert str(fr.program(nested, X)) == str(fr.program(nested, X + 1))
    assert str(fr.program(nested, X)).splitlines() == [
        "program 0(x: f32[2,3]):",
        "  %0: f32[] = constant(1.0)",
        "  %1: f32[] = scan(%0, x, body=program 0.1, carries=1, stacks=1, length=2, reverse=False)",
        "  %2: f32[2] = constant([1.0, 2.0])",
        "  %3: f32[2] = broadcast(%1, shape=(2,), axes=())",
        "  %4: f32[2] = multiply(%3, %2)",
        "  return %4",
        "",
        "program 0.1(%0: f32[], %1: f32[3]):",
        "  %2: f32[] = scan(%0, %1, body=program 0.1.1, carries=1, stacks=1, "
        "length=3, reverse=False)",
        "  return %2",
        "",
        "program 0.1.1(%0: f32[], %1: f32[]):",
        "  %2: f32[] = multiply(%0, %1)",
        "  %3: f32[] = constant(2.0)",
        "  %4: f32[] = add(%2, %3)",
        "  return %4",
    ]


def test_the_verifier_rejects_malformed_programs():
    program = fr.program(lambda x: np.sin(x) + x, X)
    sine, add = program.equations
    mistyped = sine._replace(results=(Var(fr.Spec((2,), "float32")),))
    for equations, message in [
        ((add, sine), "not yet"),
        ((sine, sine), "twice"),
        ((mistyped,), "gives"),
    ]:
        with pytest.raises(VerificationError, match=message):
            verify(dataclasses.replace(program, equations=equations))


def test_dead_code_common_subexpressions_and_exact_constants_go():
    def function(x):
        np.exp(x)
        two = np.ones_like(x[0, 0]) + 1
        return np.sin(x) * np.sin(x), two * 3, np.tanh(two)

    names = operations(fr.program(function, X))
    assert [name for name in names if name != "constant"] == ["sin", "multiply", "tanh"]


def test_a_program_checks_its_arguments_and_composes():
    program = fr.program(lambda x, scale: np.sum(x * scale), X, scale=np.float32(1))
    assert_same(fr.grad(program)(X, scale=3), np.full_like(X, 3))
    with pytest.raises(ValueError, match="`x` must be f32\\[2,3\\], not f32\\[3,2\\]"):
        program(X.T, scale=1.0)
    with pytest.raises(TypeError, match="structure"):
        program(X, 1.0)


def test_results_share_no_memory_with_arguments():
    result = fr.program(lambda x: x.T, X)(X)
    assert result.flags.writeable and not np.shares_memory(result, X)


def test_eval_shape_runs_once_and_computes_nothing():
    calls = []
    huge = fr.Spec((10**6, 10**6), "float32")
    result = fr.eval_shape(lambda x: calls.append(x) or {"sum": (x @ x).sum(0)}, huge)
    assert (result, len(calls)) == ({"sum": fr.Spec((10**6,), np.float32)}, 1)
    for read in (np.asarray, float, bool, lambda spec: spec[0]):
        with pytest.raises(fr.FerruleError, match="eval_shape"):
            read(result["sum"])
    assert fr.eval_shape(np.sin, fr.device_put(X)).device == "cpu"


N, M = fr.Dim("n", 2, 40), fr.Dim("m")


def test_dimensions_have_a_normal_form():
    assert (N + M) * (N - M) == N**2 - M**2
    assert fr.Dim("n", 2, 40) == (N * M + N) // (M + 1)
    assert ((6 * N + 3) // 3, (6 * N + 4) % 3, N // 64, N - N) == (2 * N + 1, 1, 0, 0)
    assert repr(3 - 2 * N * M) == "-2*m*n + 3"
    assert N > 1 and N <= 40 and not M + N < 3
    with pytest.raises(ValueError, match="between"):
        N < M  # noqa: B015


@pytest.mark.parametrize(
    "make",
    [
        lambda: fr.Dim("n", 5, 4),
        lambda: fr.Dim("n", -1),
        lambda: fr.Dim("a b"),
        lambda: N + fr.Dim("n"),
    ],
)
def test_invalid_or_conflicting_dimensions_raise(make):
    with pytest.raises(fr.ShapeError):
        make()


def test_random_expressions_evaluate_rightly_and_within_their_bounds():
    rng = seeded("dims")
    steps = [
        lambda a, b: a + b,
        lambda a, b: a - b,
        lambda a, b: a * b,
        lambda a, b: a // b,
        lambda a, b: a % b,
        dims.minimum,
        dims.maximum,
    ]
    for _ in range(300):
        n, m, k = int(rng.integers(2, 41)), int(rng.integers(1, 9)), int(rng.integers(1, 5))
        symbolic, concrete = N, n
        for step in rng.choice(steps, 4):
            other, value = [(N, n), (M, m), (k, k), (M + k, m + k)][rng.integers(4)]
            symbolic, concrete = step(symbolic, other), step(concrete, value)
        assert dims.substitute(symbolic, {"n": n, "m": m}) == concrete
        assert dims.bounds(symbolic)[0] <= concrete <= dims.bounds(symbolic)[1]


def symbolic_model(scan, x, y):
    pairs = np.concatenate([x[1:], x[:1] * 2]).reshape(-1, 2)
    total = scan(lambda c, row: (np.tanh(c + row), c), pairs[0], pairs)[1]
    return (total.mean(0) * (y @ y.T).max()).sum() / x.shape[0] + x[-1, ::-1][0]


def test_a_symbolic_program_runs_and_differentiates_at_any_size():
    specs = fr.Spec((N, 4), "float32"), fr.Spec((M, N), "float32")
    function = fr.value_and_grad(lambda x, y: symbolic_model(fr.scan, x, y))
    program = fr.program(function, *specs)
    verify(program)
    for n, m in [(2, 1), (7, 3)]:
        x, y = normal(n, 4), normal(m, n)
        assert_same(program(x, y), (symbolic_model(python_scan, x, y), function(x, y)[1]))
    with pytest.raises(fr.ShapeError, match="outside its bounds"):
        program(normal(41, 4), normal(1, 41))
    with pytest.raises(fr.ShapeError, match="must be"):
        program(normal(3, 4), normal(1, 4))

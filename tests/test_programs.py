"""Programs: printing, verifying, simplifying, calling, and symbolic sizes."""

import dataclasses

import numpy as np
import pytest

import ferrule as fr
from ferrule.errors import VerificationError
from ferrule.ir import Var
from ferrule.ir.verifier import verify
from support import assert_same, normal, operations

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
    with pytest.raises(TypeError, match="must be a sequence of 1, not 2"):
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

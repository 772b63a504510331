"""A failed `verify` or `check_targets` names the first kernel that went wrong."""

import numpy as np
import pytest

import ferrule as fr
from ferrule.compiler.divergence import first_divergence
from ferrule_lowering.codegen import mlir_values
from support import alone, leaves, normal, together
from test_operations import BASIC, CASES


def model(x, w, count):
    h = np.maximum(x @ w, 0)
    rows = h[:count]
    h = rows.T @ rows
    h = h - h.max(0)
    return h @ w


ARGUMENTS = normal(90, 80), normal(80, 80), np.int64(70)


@pytest.fixture
def wrong_subtraction(monkeypatch, tmp_path):
    name = mlir_values.arithmetic_name
    monkeypatch.setenv("FERRULE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(mlir_values, "arithmetic_name", lambda *x: name(*x).replace("subf", "addf"))


def test_check_targets_names_the_kernel(wrong_subtraction):
    with pytest.raises(AssertionError, match=r"(?s)first kernel .*subtract.*h = h - h\.max"):
        fr.testing.check_targets(model, *ARGUMENTS, targets=["cpu"])


def test_verify_names_the_kernel(wrong_subtraction, tmp_path):
    args, path = (fr.Spec((fr.Dim("n"), 80), "float32"), *ARGUMENTS[1:]), tmp_path / "bundle"
    fr.export(model, *args, path=path, targets=alone("cpu"), examples=[ARGUMENTS], source=True)
    report = fr.verify(path)
    assert not report and "in model: h = h - h.max(0)" in str(report)


@pytest.mark.slow
@pytest.mark.parametrize("kernels", [True, False])
def test_no_right_kernel_is_blamed(target, kernels):
    function, args = together([*(CASES[name] for name in BASIC[::6]), (model, ARGUMENTS)])
    program, own = fr.program(function, args), fr.Target(target, kernels=kernels)
    assert "no single kernel" in first_divergence(program, list(map(np.asarray, leaves(args))), own)

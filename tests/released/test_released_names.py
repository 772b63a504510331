"""A program that uses each name and argument that the manual of 2cbfd55 shows."""

import dataclasses
import json
import logging
import pickle
from collections import namedtuple

import numpy as np
import pytest

import ferrule as fr
import ferrule.testing

X, ONES = np.array([0.5, 1.0, 4.0]), np.ones(3)
SPEC = fr.Spec(shape=(3,), dtype="float64")
Pair = namedtuple("Pair", "first second")


@dataclasses.dataclass
class Box:
    content: object


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_jit_and_arrays(caplog):
    def shifted(x, by, *, times):
        return x + by * times

    target = fr.Target(name="cpu", arch=fr.Target("cpu").arch, kernels=False)
    options = {"static_argnums": 1, "static_argnames": "times", "donate_argnums": 0}
    placed = fr.device_put(x=[X], target="cpu")[0]
    with caplog.at_level(logging.DEBUG, "ferrule.jit"):
        result = fr.jit(f=shifted, target=target, **options)(placed, 2, times=3)
    assert "shifted" in caplog.text and "cpu" in fr.available_targets()
    assert isinstance(result, fr.Array)
    assert (result.device, result.shape, result.dtype) == ("cpu", (3,), np.float64)
    close([np.asarray(result), np.from_dlpack(result), result * 1, result.tolist()], [X + 6] * 4)
    assert float(result.sum()) == 23.5 and pickle.loads(pickle.dumps(result))[0] == 6.5
    with pytest.raises(fr.errors.DonatedError):
        np.asarray(placed)
    again = pickle.loads(pickle.dumps(fr.jit(target=target, **options)(shifted)))
    close(again(X, 2, times=3), X + 6)
    assert b"sm_86" in fr.jit(np.negative, target=fr.Target("cuda", arch="sm_86")).compile(SPEC)
    assert not fr.Target("vulkan", kernels=False).kernels


def test_the_settings_of_the_compiler(monkeypatch, tmp_path):
    monkeypatch.setenv("FERRULE_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("FERRULE_COMPILE_TIMEOUT", "0.001")
    with pytest.raises(fr.errors.CompileError, match="FERRULE_COMPILE_TIMEOUT"):
        fr.jit(np.negative)(X)
    monkeypatch.delenv("FERRULE_COMPILE_TIMEOUT")
    monkeypatch.setenv("FERRULE_CACHE_MEGABYTES", "0")
    close(fr.jit(np.negative)(X), -X)
    assert not list(tmp_path.iterdir())


def test_derivatives():
    def cubes(scale, x):
        return scale * np.sum(x**3), scale

    options = {"fun": cubes, "argnums": 1, "has_aux": True}
    close(fr.grad(**options)(2.0, X)[0], 6 * X**2)
    assert fr.value_and_grad(**options)(2.0, X)[0] == (2 * np.sum(X**3), 2)
    close([each(**options)(2.0, X)[0] for each in (fr.jacfwd, fr.jacrev)], [6 * X**2] * 2)
    close(fr.hessian(**options)(2.0, X)[0], np.diag(12 * X))
    close(fr.jvp(fun=np.sin, primals=(X,), tangents=(ONES,)), [np.sin(X), np.cos(X)])
    close(fr.linearize(np.sin, X)[1](ONES), np.cos(X))
    close(fr.vjp(np.sin, X)[1](ONES), [np.cos(X)])
    close(fr.linear_transpose(lambda x: x[:2], X)(ONES[:2]), [[1, 1, 0]])
    close(fr.grad(fr.remat(fun=lambda x: x @ fr.detach(x=x)))(X), X)
    nest = {"a": Pair([1.0], Box((2.0,)))}
    gradient = fr.grad(lambda n: n["a"].first[0] * n["a"].second.content[0])(nest)
    assert gradient == {"a": Pair([2.0], Box((1.0,)))}
    close(fr.vmap(fun=np.add, in_axes=(0, None), out_axes=1)(X, ONES), np.add.outer(ONES, X))


def test_roots_and_custom_rules():
    def square_root(a):
        return fr.root(
            residual=lambda x: x * x - a,
            solve=lambda: np.sqrt(a),
            linear_solve=lambda matvec, b: b / matvec(np.ones_like(b)),
        )

    assert fr.grad(square_root)(4.0) == 0.25
    assert fr.grad(fr.custom_jvp(rule=lambda x: (x, lambda t: 3 * t)))(1.0) == 3
    assert fr.grad(fr.custom_vjp(rule=lambda x: (x, lambda g: (5 * g,))))(1.0) == 5
    linear = fr.custom_transpose(f=lambda x: 2 * x, transpose=lambda g: 7 * g)
    assert fr.linear_transpose(linear, 1.0)(1.0) == (7,)


def test_control_flow():
    last, sums = fr.scan(f=lambda c, x: (c + x, c), init=0.0, xs=X, length=3, reverse=True)
    assert last == 5.5 and sums.tolist() == [5, 4, 0]
    assert fr.fori_loop(lower=1, upper=4, body=lambda i, c: c + i, init=0) == 6
    assert fr.while_loop(cond=lambda x: x < 20, body=lambda x: x * x, init=3.0) == 81
    assert fr.iterate(f=lambda x: x * x, init=3.0, until=lambda x: x > 20, max_steps=2) == 81
    assert fr.cond(pred=False, true_fn=lambda: 1, false_fn=lambda: 2) == 2
    assert fr.cond(True, np.add, np.subtract, 3, 1) == 4
    assert fr.switch(index=1, branches=[lambda: 1, lambda: 2]) == 2
    assert fr.switch(1, [np.add, np.subtract], 3, 1) == 2
    with pytest.raises(fr.CheckError, match="too small"):
        fr.vmap(lambda x: fr.check(pred=x > 1, message="too small"))(X)
    total = fr.Total()
    assert total.collect(fr.vmap(lambda x: total.add(x)), X, zero=1.0) == (None, 6.5)


def test_sizes():
    n = fr.Dim(name="n", min=2, max=10)
    half = (n + 1) // 2
    assert (str(half), half.names, half.min, half.max) == ("(n + 1)//2", ("n",), 1, 5)
    size = np.maximum(2 * n - n % 3, np.minimum(n, 4))
    assert size.evaluate(n=7) == 13 and half <= n and n == fr.Dim("n", 2, 10) and n != 1
    for undecided in (lambda: n == 3, lambda: (n, 1) == (fr.Dim("m"), 1), lambda: n < 5):
        with pytest.raises(fr.ShapeError):
            undecided()
    found = fr.eval_shape(np.ravel, fr.Spec((n, 3), "float32"))
    assert (found.shape, found.dtype) == ((3 * n,), np.float32)
    assert fr.Spec((n,), "float32") != fr.Spec((3,), "float32")
    close(fr.program(lambda x: x / x.shape[0], fr.Spec((n,), "float64"))(X), X / 3)


def test_programs_and_passes(tmp_path):
    table, seen = np.arange(99.0), []

    class Pass:
        def parameter(self, op):
            seen.append("parameter")

        def add(self, op):
            seen.append((op.params, list(op.results), op.constant(0)))
            return self._first(op) if op.is_zero(1) else None

        def _first(self, op):
            return op.operands[0]

    program = fr.program(lambda x, bias: np.outer(x + bias, table), SPEC, SPEC)
    smaller = fr.rewrite(program.bind(bias=np.zeros(3)), Pass())
    assert isinstance(smaller, fr.Program) and "add" in str(program) and "add" not in str(smaller)
    assert "parameter" in seen and ({}, [SPEC], None) in seen
    text = fr.lower(smaller)
    (tmp_path / "a.mlir").write_text(text)
    for source in (text, tmp_path / "a.mlir"):
        close(fr.from_stablehlo(text=source, constants={"table": table})(X), np.outer(X, table))
    assert "func.func" in fr.lower(np.sin, SPEC, target="cpu")


def test_diff_and_the_checks_for_tests():
    old, new = fr.program(np.sin, X.astype("f4")), fr.program(lambda x: x * X, X.astype("f4"))
    found = fr.diff(a=old, b=new, run=True)
    assert found and not fr.diff(old, fr.lower(old).encode()) and "float64" in found.warnings[0]
    assert all("sine" in text for text in (str(found), found.to_markdown(), found.to_html()))
    report = json.loads(found.to_json())
    assert {"before", "after", "same", "parts"} <= report.keys() and not report["same"]
    (part,) = report["parts"]
    assert {"name", "signature", "costs", "warnings", "run", "edits", "notes"} <= part.keys()
    assert part["status"] == "changed"
    assert {"count", "places", "notes", "lines"} <= part["edits"][0].keys()
    assert {"sign", "text", "line"} <= part["edits"][0]["lines"][0].keys()

    options = {"order": 2, "modes": ("reverse", "forward"), "rtol": 1e-4, "seed": 1}
    ferrule.testing.check_gradients(np.tanh, X, **options)
    with pytest.raises(AssertionError):
        fr.testing.check_gradients(fr.custom_jvp(lambda x: (x, lambda t: 2 * t)), X, **options)
    fr.testing.check_targets(np.negative, X, targets=["cpu"], rtol=1e-9, atol=0)


def test_foreign_code():
    square = fr.MlirKernel(
        text="""func.func @square(%x: tensor<3xf64>) -> tensor<3xf64> {
          %y = stablehlo.multiply %x, %x : tensor<3xf64>
          return %y : tensor<3xf64>
        }""",
        name="square",
    )
    double = fr.CKernel(
        source="""#include <stddef.h>
        void twice(const double *x, double *y, size_t n) { while (n--) y[n] = 2 * x[n]; }""",
        name="twice",
    )

    def function(x):
        x = fr.callback(np.flip, SPEC, x, batch=lambda rows: rows[:, ::-1])
        x = fr.custom_call(square, x, x, reference=np.square, batch="loop")
        return fr.custom_call(double, x, x, reference=lambda x: 2 * x, batch="loop")

    close([fr.jit(function)(X), fr.vmap(function)(X[None])[0]], [[32, 2, 0.5]] * 2)


def test_writing_bundles(tmp_path):
    host, path = [fr.Target("cpu").arch], tmp_path / "negative.ferrule"
    fr.export(np.negative, SPEC, path=path, targets=host, examples=[(X,)])
    assert fr.verify(path) and fr.load(path).main(X).tolist() == [-0.5, -1, -4]
    exporter = fr.Exporter(weights={"w": X}, state=Box(np.float64(0)))
    exporter.add(
        "dot", lambda w, box, x: (Box(box.content + 1), Box(w["w"] @ x)), SPEC, examples=()
    )
    exporter.save(path, targets=host)
    model = fr.load(path)
    assert model.dot(x=[1, 1, 1]).content == 5.5 and tuple(model.state) == (1,)
    assert not fr.verify(path)


def test_the_errors():
    bases = {
        "ShapeError": ValueError,
        "AxisError": np.exceptions.AxisError,
        "DTypeError": TypeError,
        "StructureError": TypeError,
        "ArgumentError": ValueError,
        "IndexingError": IndexError,
        "RangeError": OverflowError,
        "DivisionError": ZeroDivisionError,
        "LinAlgError": np.linalg.LinAlgError,
        "MatrixShapeError": np.linalg.LinAlgError,
        "ReadOnlyError": ValueError,
        "TraceError": TypeError,
        "UnsupportedError": TypeError,
        "CheckError": ValueError,
        "RuleError": TypeError,
        "TargetError": ValueError,
        "CompileError": RuntimeError,
        "ExecutionError": RuntimeError,
        "AllocationError": MemoryError,
        "DonatedError": ValueError,
        "BundleError": ValueError,
        "ParseError": ValueError,
        "VerificationError": RuntimeError,
    }
    for name, base in bases.items():
        assert {fr.FerruleError, base} <= set(getattr(fr.errors, name).__mro__)
    assert (fr.ShapeError, fr.CheckError) == (fr.errors.ShapeError, fr.errors.CheckError)

"""The portable text. `make snapshots` rewrites the stored ones after an intended change."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from iree.compiler import ir

import ferrule as fr
from ferrule import nn
from ferrule.numpy.linalg import lu, solve_triangular
from ferrule.ops.pointwise import ELEMENTWISE
from ferrule.ops.running import ACCUMULATORS
from ferrule.passes import operation_names
from sample_programs import SAMPLES
from support import normal, slow

FOLDER = Path(__file__).parents[1] / "lowering" / "snapshots"
X, W, PLACES = fr.Spec((2, 3), "float32"), fr.Spec((3, 3), "float32"), fr.Spec((4,), "int32")
SCALAR, N, TOTAL = fr.Spec((), "float32"), fr.Dim("n", 2, 64), fr.Total()


def layer(w, x):
    return np.tanh(x @ w).sum()


def recurrent(w, xs):
    return fr.scan(lambda h, x: (np.tanh(h @ w + x), h), xs[0], xs)[1].sum()


def elementwise(primitive):
    ufunc = getattr(np, primitive.name)
    return ufunc, *[X if "f" in primitive.kinds else PLACES] * ufunc.nin


SNAPSHOTS = {
    **{name: elementwise(primitive) for name, primitive in ELEMENTWISE.items() if hasattr(np, name)},
    "logistic": (nn.sigmoid, X),
    "erf": (nn.erf, X),
    "normal_cdf": (lambda x: nn.gelu(x, approximate=False), X),
    "scale": (lambda x, t: fr.jvp(np.exp, (x,), (t,))[1], X, X),
    "select": (lambda x: np.where(x > 0, x, 0), X),
    "convert": (lambda x: x.astype(np.int8), X),
    "complex": (lambda x: np.exp(x * 1j).conj(), X),
    **{f.__name__: (f, fr.Spec((2,), "complex64")) for f in (np.real, np.imag)},
    "low_precision": (lambda x: x.astype("float8_e4m3fn") * x.astype("int4").astype("float8_e4m3fn"), X),
    "bitcast": (lambda x: x.view(np.int32), X),
    "constant": (lambda x: (x + np.float32([1, 0.1, np.inf]), x[0, 0] * np.arange(65, dtype=np.float32)), X),
    "iota": (np.tril, W),
    "broadcast": (lambda x: np.broadcast_to(x, (4, 2, 3)), X),
    "reshape": (np.ravel, X),
    "transpose": (np.transpose, X),
    "reverse": (np.flip, X),
    "slice": (lambda x: x[1:, ::2], X),
    "pad": (lambda x, g: fr.vjp(lambda x: x[:, ::2], x)[1](g), X, fr.Spec((2, 2), "float32")),
    "update_slice": (lambda w, x: fr.at(w)[1:].set(x), W, X),
    "dynamic_slice": (lambda w, k: w[0, :2] @ w[k : k + 2], W, fr.Spec((), "uint8")),
    "dynamic_update_slice": (lambda w, x, k: fr.at(w)[k : k + 2].set(x), W, X, fr.Spec((), "uint8")),
    "with_size": (lambda x, k: x[:, k:].sum(1), X, fr.Spec((), "int64")),
    "concatenate": (lambda w, x: np.concatenate([w, x]), W, X),
    **{f"reduce_{f.__name__}": (lambda x, f=f: f(x, 1), X) for f in (np.sum, np.prod, np.max, np.min)},
    **{f.__name__: (lambda x, f=f: f(x, 1), X) for f in (np.argmax, np.argmin)},
    **{f"running_{kind}": (lambda x, f=f: f.accumulate(x, 1), X) for kind, f in ACCUMULATORS.items()},
    "recurrence": (lambda x, t: fr.jvp(lambda x: x.cumprod(1), (x,), (t,))[1], X, X),
    **{f.__name__: (f, X) for f in (np.sort, np.argsort, nn.softmax)},
    "sparse_cross_entropy": (nn.sparse_cross_entropy, X, fr.Spec((2,), "int64")),
    "attention": (lambda x, w: nn.attention(x, w, w, is_causal=True), X, W),
    "conv": (lambda x, w: nn.conv(x, w, stride=2, padding="same"), fr.Spec((1, 5, 2), "float32"), fr.Spec((3, 2, 4), "float32")),
    "windows": (lambda x: nn.windows(x, 2), X),
    "fold": (lambda x: nn.fold(x, 4), X),
    "threefry": (fr.random.bits, fr.Spec((2,), "uint32")),
    **{f.__name__: (f, W) for f in (np.linalg.cholesky, lu, np.linalg.qr, np.linalg.eigh, np.linalg.eig, np.linalg.svd)},
    "triangular_solve": (solve_triangular, W, W),
    "factored_solve": (np.linalg.solve, W, W),
    "fft": (lambda x: np.fft.irfft(np.fft.fft(np.fft.rfft(x))), X),
    "scaled_product": (lambda x, w, s: nn.contract(x, w, [(1, 1)], y_scale=s), fr.Spec((1, 4), "float32"), fr.Spec((2, 4), "int4"), fr.Spec((2, 2), "uint8")),
    "segmented_matmul": (nn.segmented_matmul, X, fr.Spec((3, 3, 2), "float32"), PLACES),
    "segmented_outer": (nn.segmented_outer, X, X, PLACES),
    "edge_case": (np.interp, *[fr.Spec((2,), "float32")] * 3),
    "accumulator_cast": (lambda h: np.einsum("i,i,i", h, h, h), fr.Spec((2,), "float16")),
    "reduce_precision": (lambda v: np.quantile(v, v[0], method="lower"), fr.Spec((3,), "float32")),
    "dot_general": (lambda x, w: x @ w, X, W),
    "gather": (lambda x, i: fr.at(x)[i].get(mode="clip"), X, PLACES),
    "check": (lambda x, i: x[i], X, PLACES),
    **{
        f"scatter_{kind}": (lambda x, i, kind=kind: getattr(fr.at(x)[i], kind)(1, mode="drop"), X, PLACES)
        for kind in ("set", "add", "max", "min")
    },
    "check_status": (lambda x, i: fr.from_stablehlo(fr.lower(*SNAPSHOTS["check"]))(x, i), X, PLACES),
    "while": (lambda x: fr.while_loop(lambda x: x.sum() < 9, np.exp, x), X),
    "iterate": (lambda x: fr.iterate(np.exp, x, until=lambda x: x.sum() > 9, max_steps=5), X),
    "switch": (lambda x: fr.cond(x[0, 0] > 0, np.sin, np.cos, x), X),
    "replay": (fr.grad(lambda x: fr.while_loop(lambda x: x < 9, np.exp, x)), SCALAR),
    "vmap_of_while": (fr.vmap(lambda x: fr.while_loop(lambda x: x < 9, np.exp, x)), fr.Spec((4,), "float32")),
    "remat": (fr.value_and_grad(fr.remat(np.exp)), SCALAR),
    "detach": (fr.grad(lambda x: x * fr.detach(x)), SCALAR),
    "custom_jvp": (fr.grad(fr.custom_jvp(lambda x: (np.rint(x), lambda t: t * x))), SCALAR),
    "custom_vjp": (fr.grad(fr.custom_vjp(lambda x: (np.rint(x), lambda g: (g * x,)))), SCALAR),
    "custom_transpose": (lambda x: fr.linear_transpose(fr.custom_transpose(np.negative, np.flip), x)(x), X),
    "total_add": (lambda x: TOTAL.collect(lambda: fr.scan(lambda c, row: (c, TOTAL.add(row)), 0, x))[1], X),
    "callback": (lambda x: fr.callback(np.sort, x, x), X),
    "custom_call": (lambda x: fr.custom_call(fr.CKernel("void idle() {}", "idle"), x, x), X),
    "jacfwd": (fr.jacfwd(np.sin), fr.Spec((2,), "float32")),
    "jacrev": (fr.jacrev(np.sin), fr.Spec((2,), "float32")),
    "scan": (recurrent, W, X),
    "jvp": (lambda w, x, t: fr.jvp(lambda w: layer(w, x), (w,), (t,)), W, X, W),
    "linearize": (lambda w, x, t: fr.linearize(lambda w: layer(w, x), w)[1](t), W, X, W),
    "vjp": (lambda w, x, g: fr.vjp(layer, w, x)[1](g), W, X, fr.Spec((), "float32")),
    "grad": (fr.grad(layer), W, X),
    "value_and_grad": (fr.value_and_grad(layer), W, X),
    "vmap": (fr.vmap(layer, (None, 0)), W, X),
    "grad_of_scan": (fr.grad(recurrent), W, X),
    "vmap_of_scan": (fr.vmap(recurrent, (None, 0)), W, fr.Spec((4, 2, 3), "float32")),
    "dimension_size": (fr.grad(lambda x: np.tril(x[1:].reshape(-1, 1)).mean() + x[0, 0]), fr.Spec((N, 3), "float32")),
}  # fmt: skip


def assert_parses(text):
    with ir.Context():
        assert ir.Module.parse(text).operation.verify()


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_the_text_is_the_reviewed_one(name, stablehlo_snapshot):
    stablehlo_snapshot(*SNAPSHOTS[name], name=name)
    # The fixture overlooks the names of values, and we promise those too.
    assert fr.lower(*SNAPSHOTS[name]) == (FOLDER / f"{name}.mlir").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_the_text_of_a_sample_is_the_reviewed_one(name, stablehlo_snapshot):
    stablehlo_snapshot(*SAMPLES[name](), name=f"sample_{name}")


def test_no_snapshot_is_left_over():
    assert {path.stem for path in FOLDER.glob("*.mlir")} == {
        *SNAPSHOTS,
        *(f"sample_{name}" for name in SAMPLES),
    }


def test_every_operation_has_a_snapshot():
    assert operation_names() - set(SNAPSHOTS) == {
        "parameter",
        "pullback",  # which is custom_vjp
    }


def every_text():
    cases = SNAPSHOTS | {f"sample_{name}": build() for name, build in SAMPLES.items()}
    return {name: fr.lower(*case) for name, case in cases.items()}


@pytest.mark.slow
def test_the_text_depends_on_neither_the_process_nor_numpys_simd_code():
    code = "import json, test_snapshots; print(json.dumps(test_snapshots.every_text()))"
    features = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", []))
    environment = {**os.environ, "PYTHONHASHSEED": "7", "NPY_DISABLE_CPU_FEATURES": features}
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=Path(__file__).parent, env=environment
    )
    assert json.loads(output) == every_text()


def dense_layer(p, x, edit):
    return edit(3, np.tanh(edit(2, edit(1, edit(0, x) @ p["w"]) + p["bias"])))


def residual_layer(p, x, edit):
    centred = x - x.mean(-1, keepdims=True)
    normed = edit(0, centred) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * p["gain"]
    return edit(3, x + edit(2, nn.gelu(normed @ edit(1, p["w"]) + p["bias"])))


def deep_gradient(layer, edited=None, place=None):
    """That of 30 layers, of which one has a multiplication more."""

    def model(layers, x):
        for number, p in enumerate(layers):
            x = layer(p, x, lambda at, y, n=number: y * 2 if (n, at) == (edited, place) else y)
        return (x**2).mean()

    row = fr.Spec((3,), "float32")
    return fr.lower(fr.grad(model), [{"w": W, "bias": row, "gain": row}] * 30, X)


@pytest.mark.parametrize("layer", [dense_layer, slow(residual_layer)])
def test_an_edit_changes_few_lines_in_git(layer, tmp_path):
    (tmp_path / "old").write_text(deep_gradient(layer))
    for edited, place in [(0, 3), (14, 0), (14, 2), (29, 1)]:
        (tmp_path / "new").write_text(deep_gradient(layer, edited, place))
        command = ["git", "diff", "--no-index", "--numstat", "old", "new"]
        counts = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.split()[:2]
        assert 0 < sum(map(int, counts)) <= 24, (edited, place)


def test_the_names_of_locals_and_files_do_not_show():
    def text(source, path):
        exec(compile(source, path, "exec"), names := {"np": np})
        return fr.lower(fr.grad(names["f"]), X, PLACES)

    first = text("def f(x, i):\n  y = np.sin(x[i])\n  return y.sum()", "a.py")
    assert first == text("\ng = lambda z: np.sin(z)\ndef f(x, i): return g(x[i]).sum()", "b.py")


def test_names_from_users_stay_text():
    keys = ['a"} evil \\', "a b", "a_b", "é\n", "0", "%x"]
    function = lambda **named: {key: value * n for n, (key, value) in enumerate(named.items())}
    arguments = {key: normal(2) for key in keys}
    assert_parses(fr.lower(function, **arguments))
    assert fr.jit(function)(**arguments)["%x"][0] == 5 * arguments["%x"][0]

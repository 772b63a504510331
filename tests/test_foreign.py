"""Python callbacks, and kernels in MLIR and C."""

import numpy as np
import pytest

import ferrule as fr
from support import assert_compiles_for_cuda, assert_same, normal

X = normal(2, 3)

MLIR = fr.MlirKernel(
    """
    #same = affine_map<(i, j) -> (i, j)>
    func.func private @square(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
      %y = linalg.generic {indexing_maps = [#same, #same],
                           iterator_types = ["parallel", "parallel"]}
          ins(%x : tensor<2x3xf32>) outs(%x : tensor<2x3xf32>) {
        ^bb0(%a: f32, %b: f32):
          %p = arith.mulf %a, %a : f32
          linalg.yield %p : f32
      } -> tensor<2x3xf32>
      return %y : tensor<2x3xf32>
    }
    func.func @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
      %s = func.call @square(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
      %c = stablehlo.multiply %s, %x : tensor<2x3xf32>
      return %c : tensor<2x3xf32>
    }
    """,
    "main",
)
C = fr.CKernel(
    """
    #include <stddef.h>
    void cube(const float *x, float *y, size_t rows, size_t columns) {
      for (size_t i = 0; i < rows * columns; ++i) y[i] = x[i] * x[i] * x[i];
    }
    """,
    "cube",
)


def cube(kernel):
    @fr.custom_jvp
    def function(x):
        y = fr.custom_call(kernel, x, x, reference=lambda x: x**3, batch="loop")
        return y, lambda t: 3 * x * x * t

    return function


def exercise(function):
    return lambda x: (
        function(x),
        fr.grad(lambda x: function(function(x)).sum())(x),
        fr.vmap(function)(np.stack([x, -x])),
    )


def test_an_mlir_kernel_runs_on_every_target(target):
    assert_same(fr.jit(exercise(cube(MLIR)), target=target)(X), exercise(lambda x: x**3)(X))


def test_a_c_kernel_runs_on_the_cpu_at_several_shapes():
    function = lambda x: (exercise(cube(C))(x), cube(C)(x[1:]))
    assert_same(fr.jit(function)(X), (exercise(lambda x: x**3)(X), X[1:] ** 3))


def test_foreign_code_is_one_custom_call_and_is_interpreted():
    for function in (cube(MLIR), cube(C), lambda x: fr.callback(lambda x: x**3, x, x)):
        assert fr.lower(function, X).count("stablehlo.custom_call") == 1
        assert_same(fr.program(function, X)(X), X**3)


def test_foreign_code_compiles_for_cuda():
    assert_compiles_for_cuda(lambda x: fr.callback(np.sort, x, cube(MLIR)(x)), X)


def test_a_callback_takes_and_gives_nests_on_every_target(target):
    seen = []

    def host(pair):
        pair["x"].sort()  # its arguments are its own
        return pair["x"], {"odd": pair["u"] % 2 == 1, "u": pair["u"] + 1}

    def function(x, u):
        fr.scan(lambda c, row: (c, fr.callback(seen.append, (), row)), 0, x)
        specs = x, {"odd": fr.Spec(u.shape, bool), "u": u}
        return (
            fr.callback(host, specs, {"x": x, "u": u}),
            x,
            fr.callback(lambda: 7, fr.Spec((), "int32")),
        )

    u = np.uint8([1, 200, 255])
    assert_same(
        fr.jit(function, target=target)(X, u), (host({"x": X.copy(), "u": u}), X, np.int32(7))
    )
    assert_same(seen, list(X))


@pytest.mark.filterwarnings("ignore:jit.*is traced again")
def test_a_callbacks_exception_reaches_the_caller_as_itself(target):
    answers = [KeyError("mine"), X[0], X.astype(np.float64), (X, X), X]

    def host(x):
        if isinstance(answers[0], Exception):
            raise answers[0]
        return answers[0]

    compiled = fr.jit(lambda x: fr.callback(host, x, x) + 1, target=target)
    with pytest.raises(KeyError) as caught:
        compiled(X)
    assert caught.value is answers.pop(0)
    for message in (r"not f32\[3\]", "not f64", "structure"):
        with pytest.raises(fr.FerruleError, match=f"(?s)host.*{message}.*fr.callback"):
            compiled(X)
        answers.pop(0)
    assert_same(compiled(X), X + 1)


def test_foreign_code_does_not_run_after_a_failed_check(target):
    seen = []

    def function(x):
        fr.check(x > 0, "not positive")
        return fr.callback(lambda x: seen.append(x) or x, x, x)

    compiled = fr.jit(function, target=target)
    with pytest.raises(fr.CheckError):
        compiled(-abs(X))
    assert_same([compiled(abs(X)), *seen], [abs(X)] * 2)


def test_a_batching_rule_replaces_the_loop():
    calls = []
    host = lambda x, y: calls.append(x.shape) or x + y
    function = lambda x, y: fr.callback(host, x, x, y, batch=function)
    assert_same(fr.vmap(function, (0, None))(X, X[0]), X + X[0])
    assert calls == [(2, 3)]


def call(kernel):
    return lambda x: fr.custom_call(kernel, x, x)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: call(C)(X), "reference="),
        (lambda: fr.vmap(call(C))(X), 'batch="loop"'),
        (lambda: fr.grad(lambda x: call(C)(x).sum())(X), "custom_jvp"),
        (lambda: fr.lower(call(C), X, target="vulkan"), "only on the target cpu"),
        (lambda: fr.jit(call(fr.CKernel("void f( {", "f")))(X), "(?s)does not compile.*error"),
        (lambda: fr.jit(call(MLIR))(X[0]), "has the type.*is called as"),
        (lambda: fr.jit(call(fr.MlirKernel(MLIR.text, "absent")))(X), "is not a function"),
        (lambda: fr.jit(call(fr.MlirKernel("func.func", "f")))(X), "does not parse"),
    ],
)
def test_misuse_is_explained(attempt, message):
    with pytest.raises(fr.FerruleError, match=message):
        attempt()


def test_a_missing_c_compiler_is_explained(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(fr.FerruleError, match="needs a C compiler"):
        fr.jit(call(C))(X)

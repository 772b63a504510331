"""JAX's text gives JAX's results here, and our text gives our results in XLA."""

import os

import numpy as np
import pytest

import ferrule as fr
from ferrule.compiler.lowering import portable_constants
from sample_programs import SAMPLES
from support import assert_compiles_for_cuda, assert_same, leaves, normal, operations, together
from test_portable_text import LACKING

os.environ.setdefault("JAX_PLATFORMS", "cpu")
jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax


def mlp(w, bias, v, x):
    return jnp.mean(jax.nn.logsumexp(jax.nn.relu(x @ w + bias) @ v, axis=1))


def convnet(first, second, x):
    layout = "NHWC", "HWIO", "NHWC"
    x = jax.nn.relu(lax.conv_general_dilated(x, first, (1, 1), "SAME", dimension_numbers=layout))
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return jnp.sum(lax.conv(x.transpose(0, 3, 1, 2), second, (2, 2), "SAME") ** 2)


def transformer(table, w, tokens):
    x = table[tokens]
    q, k, v = jnp.einsum("td,chde->cthe", jax.nn.standardize(x), w)
    x = x + jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape)
    scores = jax.nn.log_softmax(jax.nn.gelu(x, approximate=False) @ table.T)
    return jnp.take_along_axis(scores, tokens[:, None], 1).sum(), scores.argmax(1)


def scanned(start, rows, places):
    def step(counts, pair):
        row, where = pair
        counts = counts.at[where].add(jnp.sort(row))
        return jnp.tanh(counts), (jnp.argsort(-counts), counts.max())

    return lax.scan(step, start, (rows, places), reverse=True)


PLACES = np.int32([[0, 2, 2], [4, 9, -1], [1, 1, 3], [3, 0, 4]])
MODELS = {
    "mlp": (jax.grad(mlp, (0, 1, 2)), [normal(4, 6), normal(6), normal(6, 3), normal(5, 4)]),
    "convnet": (
        jax.value_and_grad(convnet, (0, 1)),
        [normal(3, 3, 2, 4), normal(3, 4, 2, 2), normal(2, 6, 6, 2)],
    ),
    "transformer": (transformer, [normal(7, 8), normal(3, 2, 8, 4) / 3, np.int32([1, 6, 0, 1])]),
    "scan": (scanned, [normal(5), normal(4, 3), PLACES]),
}
X, ODD = normal(4, 5), np.float32([np.nan, -0.0, 0.0, 2.5, -np.inf, -2.5, 0.5])
OPERATIONS = {
    "special": lambda x: [
        f(jnp.abs(x) / 4) for f in (lax.lgamma, lax.digamma, lax.erf, lax.erfc, lax.erf_inv)
    ],
    "inverses": lambda x: [f(x / 4) for f in (lax.asin, lax.acos, lax.atanh, lax.sinh, lax.tan)],
    "roots": lambda x: (lax.rsqrt(x), lax.cbrt(x), x**3, jnp.round(x), lax.round(ODD * x[0, 0])),
    "bits": lambda x: [
        f(lax.bitcast_convert_type(x, dtype))
        for f in (lax.clz, lax.population_count, lambda n: lax.shift_right_logical(n, n & 7))
        for dtype in (np.int32, np.uint8)
    ],
    "integers": lambda x: ((n := (x * 9).astype(int)) // 4, n % -3, n ** (n & 3), jnp.sign(n)),
    "precision": lambda x: lax.reduce_precision(x * 3e4, 5, 3),
    "running": lambda x: (x.cumsum(0), lax.cummax(x, 1, True), lax.cumlogsumexp(x)),
    "pads": lambda x: lax.pad(x, 7.0, [(1, -1, 2), (-2, 3, 0)]),
    "windows": lambda x: lax.reduce_window(x, 0.0, lax.add, (2, 3), (2, 1), "SAME", (2, 1), (1, 2)),
    "orders": lambda x: (jnp.sort(ODD * x[0, 0]), jnp.lexsort((x[0], x[1] > 0)), lax.top_k(x, 2)),
    "extremes": lambda x: (x.argmin(0), jnp.argmax(ODD + x[0, 0]), (x > 0).any(0), x.prod(1)),
    "gathers": lambda x: (
        x[PLACES[:, 0], PLACES[:, 1]],
        x[1:, PLACES[1]],
        jax.vmap(lambda row, i: lax.dynamic_slice(row, [i], [2]))(x, PLACES[:, 1]),
    ),
    "scatters": lambda x: (
        x.at[PLACES[0], 1:3].multiply(2),
        x.at[:, PLACES[3]].set(x[:, :3]),
        jax.vmap(lambda row, i: row.at[i].max(0.5))(x, PLACES),
    ),
    "branches": lambda x: (
        lax.cond(x[0, 0] > 0, jnp.sin, jnp.cos, x),
        lax.switch((x[0, 1] * 9).astype(int), [jnp.sin, jnp.cos, jnp.exp], x),
    ),
    "loops": lambda x: (
        lax.while_loop(lambda y: jnp.abs(y).sum() < 99, lambda y: y * 2, x),
        lax.fori_loop(1, 4, lambda i, y: y.at[i].add(y[i - 1]), x),
    ),
    "groups": lambda x: jax.grad(
        lambda w: lax.conv_general_dilated(x[None], w, [2], "SAME", feature_group_count=2).var()
    )(x.reshape(2, 2, 5)),
    "random": lambda x: x + jax.random.normal(jax.random.key(3), x.shape),
    "remat": jax.grad(lambda x: jax.checkpoint(jnp.sin)(x).var()),
}


def imported(function, args):
    return fr.from_stablehlo(jax.jit(function).lower(*args).as_text(debug_info=True))


def expected(function, args):
    return list(map(np.asarray, jax.tree.leaves(jax.jit(function)(*args))))


@pytest.mark.parametrize("name", OPERATIONS)
def test_jaxs_operations_keep_their_meaning(name):
    function = OPERATIONS[name]
    assert_same(leaves(imported(function, [X])(X)), expected(function, [X]))


@pytest.fixture(scope="module")
def models():
    return together([(imported(*row), row[1]) for row in MODELS.values()])


@pytest.mark.parametrize("name", MODELS)
def test_jaxs_models_give_jaxs_results_when_interpreted(name):
    function, args = MODELS[name]
    assert_same(leaves(imported(function, args)(*args)), expected(function, args), 1e-4)


@pytest.mark.slow
def test_jaxs_models_give_jaxs_results(models, target):
    function, arguments = models
    for name, found in zip(MODELS, fr.jit(function, target=target)(arguments), strict=True):
        assert_same(leaves(found), expected(*MODELS[name]), 1e-4, name)


@pytest.mark.slow
def test_jaxs_models_compile_for_cuda(models):
    assert_compiles_for_cuda(*models)


def test_what_was_read_can_be_transformed():
    def loss(start, rows):
        final, (_, peaks) = scanned(start, rows, PLACES)
        return final.sum() + jax.checkpoint(jnp.sin)(peaks).sum()

    starts, rows = normal(2, 5), normal(4, 3)
    program = imported(loss, [starts[0], rows])
    assert "while" not in operations(program)
    ours, theirs = (
        tools.vmap(tools.grad(f, (0, 1)), (0, None)) for tools, f in ((fr, program), (jax, loss))
    )
    assert_same(list(ours(starts, rows)), expected(theirs, [starts, rows]))
    curve = imported(OPERATIONS["remat"], [X])
    assert_same([fr.jacrev(curve)(X)], expected(jax.jacrev(OPERATIONS["remat"]), [X]))


def test_steps_and_rounding_have_jaxs_gradients():
    def total(x):
        return (jnp.sign(x) + lax.reduce_precision(x, 5, 3) * x).sum()

    x = np.float32([0, 1, -1, 0.5, 2, -2.5])
    assert_same([fr.grad(imported(total, [x]))(x)], expected(jax.grad(total), [x]))


def test_shardings_are_read_and_a_new_callback_is_warned_of():
    mesh = jax.sharding.Mesh(np.array(jax.devices()[:1]), ("x",))
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("x"))
    assert_same(imported(lambda x: -lax.with_sharding_constraint(x, sharding), [X])(X), -X)
    functions = jnp.sin, lambda x: jax.pure_callback(np.sin, x, x)
    (warning,) = fr.diff(*(jax.jit(f).lower(X).as_text() for f in functions)).warnings
    assert "host callback" in warning


def test_only_the_last_of_equal_indices_gets_a_gradient():
    program = imported(lambda new: jnp.zeros(3).at[PLACES[0]].set(new).sum(), [normal(3)])
    assert fr.grad(program)(normal(3)).tolist() == [1, 0, 1]


def test_a_running_sum_does_not_become_windows():
    text = jax.export.export(jax.jit(jnp.cumsum), platforms=["tpu"])(normal(999)).mlir_module()
    assert "reduce_window" in text and operations(fr.from_stablehlo(text)) == ["running_sum"]


def test_a_symbolic_batch_can_be_exported_again(tmp_path):
    def centred(x):
        return (x - x.mean(0)).reshape(-1)

    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 5"), np.float32)
    program = fr.from_stablehlo(jax.export.export(jax.jit(centred))(spec).mlir_module())
    batch = fr.Spec((fr.Dim("batch", max=9), 5), "float32")
    fr.export(program, batch, path=tmp_path, targets=[fr.Target("cpu").arch])
    assert_same(fr.load(tmp_path).main(X), centred(X))


TRACED_LENGTH = pytest.mark.xfail(
    raises=jax.errors.JaxRuntimeError, reason="XLA has no slice of a traced length", strict=True
)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=[TRACED_LENGTH] * (x == "smollm")) for x in SAMPLES]
)
def test_xla_runs_the_text_of_each_sample(name):
    function, *args = SAMPLES[name]()
    program = fr.program(function, *args)
    arrays = [*leaves(args), *(constant.value for constant in portable_constants(program))]
    found, ours = run_in_xla(fr.lower(program), arrays), leaves(program(*args))
    assert_same(found[: len(ours)], ours, 1e-4)
    assert found[len(ours) :] in ([], [0])


def run_in_xla(text, arrays):
    device = jax.devices()[0]
    with jax.enable_x64():
        compiled = device.client.compile_and_load(text, [device])
        return list(map(np.asarray, compiled.execute(list(map(jax.device_put, arrays)))))


def test_xla_runs_the_decompositions():
    function, arguments = together([(f, [x]) for f, x in LACKING.values()])
    ours = leaves(fr.program(function, arguments)(arguments))
    found = run_in_xla(fr.lower(function, arguments), leaves(arguments))
    assert_same(found[: len(ours)], ours)
    for dtype in (np.float32, np.float64):
        powers = (10.0 ** np.arange(-20, 21)).astype(dtype)
        assert run_in_xla(fr.lower(np.log10, powers), [powers])[0].tolist() == list(range(-20, 21))


def test_xla_gives_sizes_to_a_symbolic_text_and_runs_it():
    from jax.extend import mlir

    function = fr.grad(lambda x: (np.log10(fr.nn.softmax(x)) * x).sum())
    text = fr.lower(function, fr.Spec((fr.Dim("n"), 5), "float32")).rstrip()
    caller = """func.func @main(%x: tensor<4x5xf32>) -> tensor<?x5xf32> {
      %any = stablehlo.convert %x : (tensor<4x5xf32>) -> tensor<?x5xf32>
      %y = call @inner(%any) : (tensor<?x5xf32>) -> tensor<?x5xf32>
      return %y : tensor<?x5xf32>
    }}"""
    module = text.replace("@main", "private @inner").removesuffix("}") + caller
    refined = mlir.refine_polymorphic_shapes(module.encode())
    assert_same(run_in_xla(refined, [X]), [function(X)])

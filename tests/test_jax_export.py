"""What `jax.export` stores is read with its nests and sizes, and VHLO goes both ways."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import ferrule as fr
from ferrule.errors import ParseError, StructureError
from support import alone, assert_same, normal

WIDTH, HEADS, LONGEST = 16, 2, 24
BATCH, LENGTH = fr.Dim("batch"), fr.Dim("length", max=LONGEST)


def transformer(p, tokens, unused, activation=jax.nn.gelu):
    batch, length = tokens.shape
    x = p["words"][tokens] + p["places"][:length]
    for layer in p["layers"]:
        heads = (jax.nn.standardize(x) @ layer["qkv"]).reshape(batch, length, 3 * HEADS, -1)
        mixed = jax.nn.dot_product_attention(*jnp.split(heads, 3, 2), is_causal=True)
        x = x + mixed.reshape(x.shape)
        x = x + activation(x @ layer["up"]) @ layer["up"].T
    return {"logits": x @ p["words"].T, "pooled": x.mean(1), "last": x[:, -1]}


LAYER = {"qkv": normal(WIDTH, 3 * WIDTH) / 4, "up": normal(WIDTH, 40) / 6}
PARAMS = {"words": normal(30, WIDTH), "places": normal(LONGEST, WIDTH), "layers": [LAYER] * 2}


def exported(function=transformer, **options):
    shape = jax.export.symbolic_shape("batch, length", constraints=[f"length <= {LONGEST}"])
    tokens = jax.ShapeDtypeStruct(shape, np.int32)
    return jax.export.export(jax.jit(function), **options)(PARAMS, tokens, np.float32(0))


def tokens(*shape):
    return np.random.default_rng(0).integers(0, 30, shape, np.int32)


@pytest.mark.slow
def test_a_transformer_with_a_symbolic_batch_and_length_becomes_a_bundle(tmp_path):
    (tmp_path / "model").write_bytes(exported().serialize())
    program = fr.from_stablehlo(tmp_path / "model")
    assert "i32[batch,length]" in str(program)
    exporter = fr.Exporter(weights=PARAMS)
    exporter.add("main", program, fr.Spec((BATCH, LENGTH), "int32"), np.float32(0), examples=())
    exporter.save(tmp_path / "bundle", alone("cpu"))
    for x in tokens(1, 1), tokens(3, LONGEST):
        assert_same(fr.load(tmp_path / "bundle").main(x, 0), transformer(PARAMS, x, 0), 1e-4)


@pytest.mark.slow
def test_args_give_a_text_its_names_nests_and_dims():
    args = {"p": PARAMS, "tokens": fr.Spec((BATCH, LENGTH), "int32"), "rest": normal()}
    program, x = fr.from_stablehlo(exported().mlir_module(), args=args), tokens(2, 5)
    assert 'ferrule.name = "p.layers.1.up"' in fr.lower(program)
    assert_same(program(PARAMS, tokens=x, rest=0)[1], transformer(PARAMS, x, 0)["logits"], 1e-4)
    with pytest.raises(StructureError, match="takes 8"):
        fr.from_stablehlo(exported().mlir_module(), args=[PARAMS])
    with pytest.raises(fr.ShapeError, match=r"parameter 6 is a tensor<\?x\?xi32>"):
        fr.from_stablehlo(exported().mlir_module(), args=[PARAMS, normal(2, 5), normal()])


def test_jaxs_shape_assertions_are_checks():
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n", constraints=["n >= 3"]), np.float32)
    text = jax.export.export(jax.jit(jnp.add))(spec, spec).mlir_module()
    program = fr.from_stablehlo(text, args=[fr.Spec([fr.Dim("n")], "float32")] * 2)
    assert_same(program(normal(3), normal(3)), 2 * normal(3))
    with pytest.raises(fr.ShapeError, match=r"constraint n >= 3.* found n - 3"):
        program(normal(2), normal(2))


def test_an_export_for_several_platforms_takes_keywords_too():
    function = lambda x, *, scale: [x * scale]
    own = jax.export.export(jax.jit(function), platforms=["cuda", "cpu"])(normal(3), scale=normal())
    assert_same(fr.from_stablehlo(own)(normal(3), scale=normal()), [normal(3) * normal()])


@pytest.mark.slow
def test_diff_reads_two_exports():
    other = exported(lambda *args: transformer(*args, jax.nn.relu))
    assert not fr.diff(exported(), exported().serialize())
    report = str(fr.diff(exported(), other.serialize()))
    assert "layers.0.up" in report and "tanh" in report


def test_vhlo_goes_both_ways():
    def function(x, i):
        return fr.nn.softmax(x)[i], fr.scan(lambda c, r: (c + r, c), x[0], x)[1]

    specs = fr.Spec((BATCH, 3), "float32"), fr.Spec((), "int32")
    artifact = fr.lower(function, *specs, vhlo=True)
    assert b"StableHLO_v" in artifact[:20]
    assert fr.lower(fr.from_stablehlo(artifact)) == fr.lower(function, *specs)
    assert not fr.diff(fr.lower(function, *specs, vhlo="1.9.0"), fr.program(function, *specs))
    with pytest.raises(ParseError, match="damaged"):
        fr.from_stablehlo(artifact[:-40])

"""A small change to a model is one edit, on its line of Python, and `run` judges it rightly."""

import difflib
import functools
import inspect
import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import cases_symbolic
import ferrule as fr
from ferrule import dims
from ferrule.cli.main import app
from ferrule.compiler.reading import parse
from ferrule.review.graph import Graph, Numbering
from ferrule.rounding.widening import in_float64
from ferrule.trace.interpreter import interpret
from support import alone, assert_same, leaves, normal
from test_diff import between, parts
from test_operations import CASES

pytest_plugins = ["pytester"]
ROOT = Path(__file__).parents[1]
SOURCE = (ROOT / "samples" / "smollm.py").read_text().replace("8192, 64", "32, 8")
PROJECTIONS = """q, k, v = (
        (x @ p[f"self_attn.{n}_proj"].T).reshape(count, -1, HEAD).swapaxes(0, 1) for n in "qkv"
    )"""
FUSED = """joint = x @ np.concatenate([p[f"self_attn.{n}_proj"] for n in "qkv"]).T
    q, k, v = np.split(joint.reshape(count, -1, HEAD).swapaxes(0, 1), [4, 6])"""
EDITS = {
    "epsilon": ("+ 1e-5)", "+ 1e-6)"),
    "tile": (
        "repeat(cache[:, :, :end], len(q) // len(k), 1)",
        "tile(cache[:, :, :end], (2, 1, 1))",
    ),
    "axis": ("shares.sum(-1,", "shares.sum(-2,"),
    "mask": ("like=x) <= places", "like=x) - 1 <= places"),
    "float64": ("/ HEAD**0.5", "/ np.sqrt(HEAD)"),
    "float64 constant": ("* np.float32(1e5", "* (1e5"),
    "bfloat16": ("= np.cos(angles),", '= np.cos(angles.astype("bfloat16").astype("f4")),'),
}
SHAPES = {"q": (32, 32), "k": (16, 32), "v": (16, 32), "o": (32, 32)}
LAYER = {
    **{f"self_attn.{name}_proj": shape for name, shape in SHAPES.items()},
    **{"mlp.gate_proj": (48, 32), "mlp.up_proj": (48, 32), "mlp.down_proj": (32, 48)},
    **{"input_layernorm": (32,), "post_attention_layernorm": (32,)},
}
WEIGHTS = {
    "words": normal(20, 32),
    "norm": normal(32),
    "layers": [{name: normal(*shape) for name, shape in LAYER.items()}] * 3,
}
LENGTHS = {"symbolic": fr.Dim("length", max=32), "static": 5}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """All versions are traced from one file, which is edited in between."""
    path = tmp_path_factory.mktemp("model") / "model.py"

    @functools.cache
    def traced(length, old="", new=""):
        assert old in SOURCE
        path.write_text(text := SOURCE.replace(old, new) + "#" * traced.cache_info().misses)
        exec(compile(text, str(path), "exec"), names := {"__name__": "model"})
        tokens = fr.Spec([LENGTHS[length]], "int32")
        return fr.program(names["read"], WEIGHTS, names["empty_state"](WEIGHTS), tokens)

    return traced


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("name", EDITS)
def test_a_small_change_is_one_edit_on_its_line(name, length, model):
    found = fr.diff(model(length), model(length, *EDITS[name]), run=length == "symbolic")
    ((edit,),) = (part["edits"] for part in parts(found))
    assert [line["sign"] for line in edit["source"]] == ["-", "+"]
    assert all(text in line["code"] for text, line in zip(EDITS[name], edit["source"], strict=True))
    assert SOURCE.splitlines()[edit["source"][0]["line"] - 1].strip() == edit["source"][0]["code"]
    assert len(str(found).splitlines()) <= 25 and "?" not in str(found)
    warning = {"float64": "promotion to float64", "bfloat16": "falls to bfloat16"}.get(
        name.split()[0]
    )
    assert [warning in text for text in found.warnings] == [True] * bool(warning)
    if length == "symbolic" and name != "float64 constant":  # whose values NumPy computes anew
        verdicts = {each["verdict"] for each in parts(found)[0]["run"]["results"]}
        assert ("different" in verdicts) == (name != "float64")


def test_a_refactor_says_so_first(model):
    found = fr.diff(model("symbolic"), model("symbolic", PROJECTIONS, FUSED), run=True)
    assert "but their results" in str(found).splitlines()[0] and not found.warnings


def test_the_text_has_each_shape_once_and_no_path(model):
    text = fr.lower(model("symbolic"))
    shapes = [
        x.partition(" = ")[2]
        for x in text.splitlines()
        if x.lstrip().startswith("%concatenate.shape")
    ]
    assert len(shapes) == len(set(shapes)) > 5 and "model.py" not in text


def test_costs_are_in_the_dims_or_at_their_bounds():
    specs = (
        fr.Spec((fr.Dim("batch"), fr.Dim("n", max=50), 4), "float32"),
        fr.Spec((4, 3), "float32"),
    )
    found = between(lambda x, w: x @ w, lambda x, w: fr.nn.softmax(x @ w, 1)[:, ::2], *specs)
    assert parts(found)[0]["costs"]["before"]["flops_formula"] == "1200*batch"
    assert "1.2 k * batch" in str(found) and "n = 50" in str(found) and "?" not in str(found)
    assert "does not give" not in str(found)


def test_a_bundle_has_its_lines_only_on_request(tmp_path):
    def export(name, function, **options):
        fr.export(function, normal(3), path=tmp_path / name, targets=alone("cpu"), **options)
        return tmp_path / name

    old, new = export("old", lambda x: x + 1), export("new", lambda x: x * (x < 9), source=True)
    assert not any(b"lambda" in x.read_bytes() for x in old.rglob("*") if x.is_file())
    found = str(fr.diff(old, new, run=True))
    assert "in test_a_bundle_has_its_lines_only_on_request: old, new = " in found
    assert "seeded inputs and the test vectors" in found


def test_a_large_constant_shows_how_it_changed():
    x = fr.Spec((12, 12), "float64")
    found = between(lambda x: x + 1e-4 * np.eye(12), lambda x: x + 1e-3 * np.eye(12), x)
    assert "12 of 144 elements changed, first [0, 0] from 0.0001 to 0.001" in str(found)
    assert "each by a factor of 10" in str(found)


def test_a_snapshot_keeps_its_constants_and_a_failure_quotes_the_line(pytester):
    test = """
        import numpy as np
        def test_it(stablehlo_snapshot):
            stablehlo_snapshot(lambda x: x + {} * np.eye(12), np.ones(12), name="noise")
    """
    pytester.makepyfile(test.format("1e-4"))
    pytester.runpytest("--update-stablehlo").assert_outcomes(passed=1)
    other = fr.program(lambda x: x + np.eye(12), np.ones(12))
    assert "1 of 1 results differ" in str(
        fr.diff(pytester.path / "snapshots/noise.mlir", other, run=True)
    )
    pytester.makepyfile(test.format("0.001"))
    pytester.runpytest().stdout.fnmatch_lines(["*.py:3 in test_it: *x + 0.001 *", "*factor of 10*"])


def test_given_inputs_are_run(tmp_path):
    x, old, new = fr.Spec([fr.Dim("n")], "float32"), lambda x: +x, lambda x: np.minimum(x, 1e6)
    large = np.array([1, 2e6], np.float32)
    assert "are identical" in str(between(old, new, x, run=True))
    for inputs in (large,), {"x": large}, [(large[:1],), (large,)]:
        assert "by up to 1e+06" in str(between(old, new, x, inputs=inputs))
    assert "no parameter 'y'" in str(between(old, new, x, inputs={"y": large}))
    files = [tmp_path / name for name in ("old.mlir", "new.mlir", "inputs.npz")]
    for file, function in zip(files, (old, new), strict=False):
        file.write_text(fr.lower(function, x))
    np.savez(files[2], x=large)
    command = ["diff", *map(str, files[:2]), "--json", "--inputs", str(files[2])]
    assert (
        json.loads(CliRunner().invoke(app, command).stdout)["parts"][0]["run"]["results"][0][
            "absolute"
        ]
        == 1e6
    )


def test_rounding_is_what_shrinks_in_float64_even_in_a_long_loop():
    def looped(step):
        return lambda x: fr.fori_loop(0, 20_000, lambda i, c: step(c, x), x)

    plain = looped(lambda c, x: c / 2 + (x + 3) * x)
    for step, verdict in (
        (lambda c, x: c / 2 + x * x + 3 * x, "rounding"),
        (lambda c, x: c / 2 + (x + 3.000001) * x, "different"),
    ):
        found = between(plain, looped(step), normal(99), inputs=(normal(99),))
        assert parts(found)[0]["run"]["results"][0]["verdict"] == verdict


def test_an_edit_to_each_step_is_no_new_unrolled_loop():
    def deep(scale):
        return lambda x, b: functools.reduce(lambda x, n: np.tanh(x + scale(b) * x), range(30), x)

    assert not between(deep(lambda b: 1), deep(np.exp), normal(3), normal(3)).warnings


def test_an_edit_to_scalar_code_renames_only_its_neighbours(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import numerical

    def text(slope):
        library = type("Library", (), {"np": fr.numpy, "jacfwd": fr.jacfwd, "scan": fr.scan})
        function, args = numerical.kalman_filter(slope, 12, 4)(library, None)
        return fr.lower(function, *args).splitlines()

    source = inspect.getsource(numerical.quadrotor).replace("ca * cb * lift", "ca * lift")
    exec(source, changed := {})
    old, new = text(numerical.quadrotor), text(changed["quadrotor"])
    kept = difflib.SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    assert 0.95 * len(old) < sum(block.size for block in kept) < len(old)


def test_two_sizes_that_depend_on_data_cannot_be_exchanged_unseen():
    def both(x, i, j):
        return fr.cond(i > 0, lambda: x[:i].sum(), lambda: x[:j].max(initial=0))

    def exchanged(x, i, j):
        return fr.cond(i > 0, lambda: x[:j].sum(), lambda: x[:i].max(initial=0))

    assert between(both, exchanged, normal(5), np.int64(1), np.int64(2))


@pytest.mark.parametrize("name", cases_symbolic.CASES)
def test_every_symbolic_size_is_worked_out(name):
    function, specs, _ = cases_symbolic.entry(name)
    program = fr.program(function, *specs)
    graph = Graph(parse(fr.lower(program), name), "main", Numbering())
    assert not [
        x.kind
        for x in graph.nodes
        if x.is_operation and any(n is None for s in x.shapes for n in s)
    ]
    results = [x.shapes[0] for x in graph.nodes if x.kind == "result"]
    for found, spec in zip(results, program.output_specs, strict=False):
        assert dims.same(tuple(found), spec.shape)


@pytest.mark.parametrize("name", CASES)
def test_float64_keeps_what_a_program_means(name):
    function, args = CASES[name]
    program, given = fr.program(function, *args), list(map(np.asarray, leaves(args)))
    results = (interpret(each, given) for each in (program, *in_float64([program], True)))
    for expected, found in zip(*results, strict=True):
        assert found.dtype.itemsize >= expected.dtype.itemsize
        assert_same(found.astype(expected.dtype), expected, 1e-2)

"""What `diff` finds, and how it says so."""

import copy
import functools
import json
import re

import numpy as np
import pytest

import ferrule as fr
import models
from modules import FORMS, PARAMETERS, arity, random_steps, text_of
from support import normal, slow, slow_except
from test_from_stablehlo import SWAP
from test_snapshots import FOLDER, deep_gradient, dense_layer, residual_layer

X, W = fr.Spec((8, 16), "float32"), fr.Spec((16, 16), "float32")


def parts(found):
    return json.loads(found.to_json())["parts"]


def changed_lines(found):
    edits = [edit for part in parts(found) for edit in part["edits"]]
    return [line for edit in edits for line in edit["lines"] if line["sign"] != " "]


def between(f, g, *args, **options):
    return fr.diff(fr.program(f, *args), fr.program(g, *args), **options)


def mutated(step, rng):
    """The step with one thing changed, and a word that the report must have for that."""
    if "{n}" in FORMS[step.kind] or step.kind == "cholesky":
        word = {"while": "reverse", "constant": "1.0000001"}.get(step.kind, step.kind)
        return step._replace(bit=1 - step.bit), word
    if len(step.operands) == 2 and (step.kind == "call" or rng.random() < 0.5):
        return step._replace(operands=step.operands[::-1]), step.kind.replace("call", "atan2")
    others = [kind for kind in list(FORMS)[:8] if arity(kind) == arity(step.kind)]
    kind = str(rng.choice([kind for kind in others if kind != step.kind]))
    return step._replace(kind=kind), kind


@pytest.mark.parametrize("seed", slow_except(range(20), range(100)))
def test_renaming_and_reordering_are_no_change_and_one_mutation_is_named(seed):
    rng = np.random.default_rng(seed)
    steps = random_steps(rng, 40)
    assert not fr.diff(text_of(steps), text_of(steps, rng))

    place = int(rng.integers(len(steps)))
    step, word = mutated(steps[place], rng)
    if step.kind == "call" and len({steps[n - PARAMETERS] for n in step.operands}) == 1:
        step, word = step._replace(kind="add"), "add"  # its operands were one value
    found = fr.diff(text_of(steps), text_of([*steps[:place], step, *steps[place + 1 :]], rng))
    lines = [line["text"] for line in changed_lines(found)]
    users = sum(PARAMETERS + place in each.operands for each in steps)
    assert found and any(word in line for line in lines)
    assert len(lines) <= 2 + 6 * users * (step.kind == "constant") + 2 * users


@pytest.mark.parametrize("layer", [dense_layer, slow(residual_layer)])
def test_an_edit_in_one_of_thirty_layers_is_reported_where_it_happened(layer):
    original = deep_gradient(layer)
    for edited, place in [(0, 2), (14, 3), (29, 1)]:
        found = fr.diff(original, deep_gradient(layer, edited, place))
        assert len(str(found).splitlines()) <= 60
        assert re.search(r"multiply +\d+ -> \d+ +\+[123]\n", str(found))
        near = {int(n) for n in re.findall(r"layers\.(\d+)", str(found))}
        assert near and near <= set(range(edited - 1, edited + 3))
        assert not found.warnings


def network(activation):
    def model(layers, x):
        for w in layers:
            x = activation(x @ w)
        return x.sum()

    return fr.grad(model)


def test_one_edit_in_every_layer_is_shown_once_with_a_count():
    layers = [fr.Spec((16 + n, 17 + n), "float32") for n in range(30)]
    found = between(network(np.tanh), network(lambda x: np.tanh(x * 3)), layers, X)
    assert "30 times" in str(found) and len(str(found).splitlines()) <= 60
    assert not found.warnings


def test_a_new_type_is_reported_at_its_cause():
    def program(x):
        return fr.program(network(np.tanh), [fr.Spec(W.shape, x.dtype)] * 9, x)

    for other in (fr.Spec((5, 16), "float32"), fr.Spec(X.shape, "float16")):
        found = fr.diff(program(X), program(other))
        assert f"+ parameter x: {other}" in str(found) and "changed type" in str(found)
        assert not changed_lines(found)


def test_the_costs_are_those_of_a_count_by_hand():
    def loop(steps):
        return lambda w, x: fr.scan(lambda x, _: (np.tanh(x @ w), None), x, length=steps)[0]

    costs = parts(between(loop(3), loop(5), W, X))[0]["costs"]
    step = 2 * 8 * 16 * 16 + 8 * 16
    assert (costs["before"]["flops"], costs["after"]["flops"]) == (3 * step, 5 * step)

    costs = parts(between(lambda x: np.sin(np.cos(np.exp(x))), lambda x: x.T @ x, X))[0]["costs"]
    assert costs["before"]["peak_bytes"] == 3 * 512  # the argument, an operand and a result
    assert costs["after"]["operations"].get("dot_general") == 1


def test_one_bit_of_a_constant_is_a_change():
    values = normal(16)
    other = (values.view(np.int32) ^ (np.arange(16, dtype=np.int32) == 5)).view(np.float32)
    found = between(lambda x: x + values, lambda x: x + other, X)
    assert f"1 of 16 elements changed, first [5] from {values[5]!s} to {other[5]!s}" in str(found)
    assert between(lambda x: x + 0.0, lambda x: x + -0.0, X)
    found = between(lambda x: x @ normal(16, 16), lambda x: x @ normal(16, 16, seed=1), X)
    assert "sha256:" in str(found) and "signature is the same" in str(found) and not found.warnings


def test_a_check_a_bound_and_the_order_of_effects_are_changes():
    def checked(message):
        return lambda x: fr.check(x > 0, message) or x

    assert 'message = "b"' in str(between(checked("a"), checked("b"), X))
    texts = (fr.lower(np.sin, fr.Spec((fr.Dim("n", max=most),), "float32")) for most in (8, 9))
    assert "max = 9" in str(fr.diff(*texts))

    def logged(*functions):
        return lambda x: [fr.callback(f, None, x) for f in functions] and x

    assert "after" in str(between(logged(print, repr), logged(repr, print), X))


def test_a_new_carry_does_not_disturb_the_others():
    def without(x):
        return fr.fori_loop(0, 5, lambda _, c: (np.sin(c[0]), c[1] + c[0]), (x, x))[1]

    def counted(x):
        step = lambda _, c: (c[0] * 2, np.sin(c[1]), c[2] + c[1])
        scale, _, total = fr.fori_loop(0, 5, step, (x, x, x))
        return total * scale

    assert not [
        line for line in changed_lines(between(without, counted, X)) if "sine(" in line["text"]
    ]


def unrolled(w, x):
    for _ in range(10):
        x = np.tanh(x @ w)
    return x


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        (lambda w, x: x @ w * 0.5, lambda w, x: x @ w * np.float64(0.5), "promotion to float64"),
        (lambda w, x: fr.fori_loop(0, 10, lambda _, x: np.tanh(x @ w), x), unrolled, "unrolled"),
        (lambda w, x: np.tanh(x @ w), unrolled, "unrolled loop"),
        (lambda w, x: x @ w, lambda w, x: x @ normal(16, 16), r"large constant of f32\[16,16\]"),
        (lambda w, x: np.sin(x), lambda w, x: fr.callback(np.sin, x, x), 'callback, "sin"'),
        (lambda w, x: np.tanh(x), lambda w, x: fr.nn.gelu(x, approximate=False), None),
        (unrolled, lambda w, x: np.tanh(x @ w), None),
        (
            lambda w, x: x,
            lambda w, x: sum(w.ravel()[: n + 1].sum() for n in range(30)) * x,
            "unrolled",
        ),
        (lambda w, x: fr.fori_loop(0, 3, lambda _, x: -x, x), lambda w, x: np.sin(x + 1) / 2, None),
    ],
    ids=range(9),
)
def test_usual_mistakes_are_warned_of(old, new, warning):
    warnings = between(old, new, W, X).warnings
    assert len(warnings) == bool(warning) and all(re.search(warning, each) for each in warnings)


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        (lambda x: np.log(x) + np.log(x), "are identical"),
        (lambda x: 2 * np.log(x) / 3 * 3, "differ only by rounding"),
        (lambda x: np.log(x * x), "by up to inf"),
        (lambda x: 2 * np.log(x) + 0.25, "result: by up to 0.25,"),
        (lambda x: np.log(x)[:2], "another shape"),
    ],
)
def test_running_tells_whether_the_results_differ(new, verdict):
    batch = fr.Spec((fr.Dim("n", 3), 4), "float32")
    texts = fr.lower(lambda x: 2 * np.log(x), batch), fr.lower(new, batch)
    assert verdict in str(fr.diff(*texts, run=True))


def test_running_sees_past_nan_and_small_integers():
    def report(f, g, spec=X):
        return str(between(f, g, spec, run=True))

    assert "every result is NaN" in report(lambda x: np.log(x - 99), lambda x: np.sqrt(x - 99))
    counts = fr.Spec((9,), "int64")
    assert "results differ:" in report(lambda n: n * 2, lambda n: n * n * 2, counts)
    assert "by up to 3," in report(lambda n: n + 2**60, lambda n: n + (2**60 + 3), counts)


def test_odd_but_valid_modules_are_compared():
    def text(first, second, name="main"):
        return f"""
            func.func private @a()
            func.func private @b()
            func.func @{name}() attributes {{x.y = affine_set<(d0) : (d0 >= 0)>}} {{
              %0 = stablehlo.constant dense<{len(first)}.0> : tensor<4000000000x4000000000xf32>
              call @{first[0]}() : () -> ()
              call @{second}() : () -> ()
              return
            }}"""

    assert not fr.diff(text("a", "b"), text("a", "b"))
    for other in (text("b", "a"), text("aa", "b"), text("a", "b", "other")):
        assert fr.diff(text("a", "b"), other)
    with pytest.raises(fr.FerruleError, match="more than one module"):
        fr.diff(*[f"module @x {{ {text('a', 'b')} }} module @y {{ {text('b', 'a')} }}"] * 2)


def test_what_cannot_run_says_why_and_is_still_compared():
    report = str(fr.diff(SWAP, SWAP.replace("[0, 1]", "[1, 0]"), run=True))
    assert "Not run: before, line 3: stablehlo.collective_permute" in report and "[1, 0]" in report


@pytest.mark.parametrize("dtype", ["complex64", "complex128", "float8_e5m2"])
def test_constants_and_results_of_other_dtypes_are_compared(dtype):
    table = np.ones(40, dtype)
    edited = fr.at(table)[7].set(1 + 1j if table.dtype.kind == "c" else 4)
    report = str(between(lambda x: x * table, lambda x: x * edited, table, run=True))
    assert "1 of 40 elements changed, first [7]" in report and "1 of 1 results differ" in report


def test_bundles_are_compared_with_their_weights(tmp_path):
    fixture = FOLDER.parents[1] / "tests" / "fixtures" / "format1.ferrule"
    weights = copy.deepcopy(models.WEIGHTS)
    weights["layers"][0].bias = np.float32([1, 1, 5, 1])
    models.exporter(weights).save(tmp_path, [fr.Target("cpu").arch])
    assert not fr.diff(tmp_path, tmp_path)
    found = fr.diff(fixture, tmp_path, run=True)
    assert "weights.layers.0.bias: 1 of 4 elements changed, first [2] from 1.0 to 5.0" in str(found)
    verdicts = {
        part["name"]: {each["verdict"] for each in part["run"]["results"]}
        for part in parts(found)
        if part["run"]
    }
    assert "different" in verdicts["predict"] and verdicts["square"] == {"identical"}


@pytest.mark.parametrize("stride", [9, slow(1)])
def test_every_snapshot_differs_from_the_next_in_every_format(stride):
    paths = sorted(
        path for path in FOLDER.glob("*.mlir") if not re.match("sample|check_", path.stem)
    )
    paths = paths[::stride]
    for old, new in zip(paths, [*paths[1:], paths[0]], strict=True):
        found = fr.diff(old, new)
        assert found and str(found) and found.to_markdown() and found.to_html()
        assert parts(found)[0]["edits"] or parts(found)[0]["signature"]


@pytest.mark.parametrize("count", [20, 21])
def test_a_report_shows_twenty_edits_and_json_has_them_all(count):
    found = between(
        lambda xs: [x + n for n, x in enumerate(xs, 1)],
        lambda xs: [x + -n for n, x in enumerate(xs, 1)],
        [X] * count,
    )
    assert len(parts(found)[0]["edits"]) == count and str(found).count("@@ near") == 20
    assert ("1 more edits are not shown" in str(found)) == (count > 20)


@pytest.mark.parametrize("count", [22, 23])
def test_an_edit_of_more_than_24_lines_is_abridged(count):
    found = between(
        lambda x: x, lambda x: functools.reduce(lambda y, _: np.sin(y), range(count), x), X
    )
    assert len(changed_lines(found)) == count + 2
    assert str(found).count("= sine(") == (12 if count > 22 else count)


@pytest.mark.parametrize("count", [6, 7])
def test_of_more_than_six_operands_only_the_changed_ones_are_shown(count):
    found = between(np.concatenate, lambda xs: np.concatenate([*xs[:-1], xs[0]]), [X] * count)
    assert ("7 in all" in str(found)) == (count > 6) and f".{count - 1}" in str(found)


@pytest.mark.parametrize("count", [7, 8])
def test_eight_equal_steps_look_like_an_unrolled_loop(count):
    found = between(
        lambda x: x, lambda x: functools.reduce(lambda y, _: np.sin(y), range(count), x), X
    )
    assert bool(found.warnings) == (count > 7)

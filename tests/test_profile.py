"""`plan` and `profile` tell which kernels run, for which lines, and for how long."""

import json
from itertools import pairwise

import numpy as np
import pytest
from typer.testing import CliRunner

import ferrule as fr
from ferrule.cli.main import app
from ferrule.compiler.profiling.measuring import _shares
from ferrule.wording import amount
from support import alone, assert_same, normal


def model(x, w, steps):
    h = x @ w
    h = np.tanh(h) * 2
    for _ in range(steps):
        h = fr.cond(h[0, 0] > 9, np.negative, lambda h: h[::-1] + 1, h)
    return h.sum()


ARGUMENTS = normal(100, 200), normal(200, 300)


def test_a_plan_gives_each_kernels_lines_and_why_its_result_is_stored():
    plan = fr.plan(lambda x, w: model(x, w, 0), *ARGUMENTS)
    text = str(plan)
    assert text.startswith("plan(x: f32[100,200], w: f32[200,300]):")
    assert text.index("matmul(") < text.index("h = x @ w") < text.index("h = np.tanh(h) * 2")
    assert "is stored: a large product takes only the elementwise work" in text
    assert len(plan.kernels) == text.count("# kernel") and "multiply_add(" in plan.kernels[0]


def test_a_plan_takes_specs_and_other_targets():
    spec = fr.Spec((fr.Dim("n"),), "float32")
    assert "each element is read many times" in str(fr.plan(lambda x: np.exp(x)[:, None] + x, spec))
    assert not fr.plan(np.exp, spec, target="cuda").kernels


def test_a_profile_counts_the_runs_and_the_work_of_each_kernel():
    function = lambda x, w: model(x, w, 2)
    profile, plan = fr.profile(function, *ARGUMENTS), fr.plan(function, *ARGUMENTS)
    assert 1 < len(profile.rows) < len(plan.kernels)  # as two branches are not taken
    (product,) = (row for row in profile.rows if row.kind == "matmul")
    assert product.runs == 1 and product.seconds > 0
    assert [line.code for line in product.lines] == ["h = x @ w", "h = np.tanh(h) * 2"]
    (rows, depth), columns = ARGUMENTS[0].shape, ARGUMENTS[1].shape[1]
    assert product.flops == rows * columns * (2 * depth + 2)
    assert product.bytes == 4 * (rows * depth + depth * columns + rows * columns)
    assert "in model: h = x @ w" in str(profile)


def layers(weights, state, x):
    end = state["length"] + 1
    for w in weights:
        x = np.tanh(x @ w)
    table = state["table"].copy()
    table[end] = x[0]
    return {"table": table, "length": end}, np.exp(table[:end]).sum(0) * x


@pytest.mark.slow
def test_equal_layers_of_a_bundle_are_one_row(tmp_path):
    state = {"table": np.zeros((4096, 128), np.float32), "length": np.int64(0)}
    exporter = fr.Exporter([normal(128, 128, seed=n) for n in range(5)], state)
    exporter.add("main", layers, fr.Spec((fr.Dim("batch"), 128), "float32"), examples=())
    exporter.save(tmp_path, alone("cpu"), source=True)
    model = fr.load(tmp_path)
    model.state["length"] = np.int64(99)
    profile = fr.profile(model.main, normal(200, 128))
    assert model.state["length"] == 99 and not np.any(model.state["table"])
    (product,) = (row for row in profile.rows if row.kind == "matmul")
    assert product.runs == 5 and product.flops == 5 * 200 * 128 * 257
    assert [(x.scope, x.code) for x in product.lines] == [("layers", "x = np.tanh(x @ w)")]
    assert max(row.bytes or 0 for row in profile.rows if row is not product) < 300_000
    assert 2 * 200 * 512 <= profile.peak_bytes < 3 * 200 * 512
    assert profile.alive[0].type == "f32[200,128]" and profile.given_bytes > 4096 * 512

    trace = tmp_path / "trace.json"
    command = ["profile", str(tmp_path), "--dim", "batch=200", "--json", "--trace", str(trace)]
    found = json.loads(CliRunner().invoke(app, command).stdout)
    assert {row["runs"] for row in found["rows"]} == {1, 5}
    assert found["seconds"] == pytest.approx(sum(row["seconds"] for row in found["rows"]))
    events = sorted(json.loads(trace.read_text())["traceEvents"], key=lambda x: (x["tid"], x["ts"]))
    assert "matmul layers" in {event["name"] for event in events}
    assert all(a["tid"] != b["tid"] or a["ts"] + a["dur"] <= b["ts"] for a, b in pairwise(events))


def test_time_is_shared_among_the_workgroups_that_run_together():
    assert_same(_shares(np.array([0.0, 1, 5]), np.array([3.0, 2, 6])), np.array([2.5, 0.5, 1]))


def test_a_profile_raises_what_the_function_raises():
    with pytest.raises(IndexError):
        fr.profile(lambda x, i: x[i], normal(3), np.int64(3))


def test_only_our_own_kernels_can_be_timed():
    with pytest.raises(fr.errors.UnsupportedError, match="only cpu"):
        fr.profile(np.exp, normal(3), target=fr.Target("cpu", kernels=False))


def test_a_loop_counts_once_and_a_function_may_have_no_kernel():
    loop = lambda x: fr.fori_loop(0, 3_000_000, lambda i, c: c * 0.5 + 1, x)
    (row,) = (row for row in fr.profile(loop, normal(64)).rows if row.kind == "loop")
    assert (row.runs, row.flops) == (1, 3_000_000 * 128)
    assert [row.kind for row in fr.profile(lambda: ()).rows] == ["host"]


def test_an_amount_is_rounded_before_its_prefix_is_chosen():
    amounts = [amount(n, "B") for n in (0, 999, 1000, 999_400, 999_600, -12_345_678)]
    assert amounts == ["0 B", "999 B", "1 kB", "999 kB", "1 MB", "-12.3 MB"]

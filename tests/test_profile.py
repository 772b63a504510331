"""`plan` and `profile` tell which kernels run, for which lines, and for how long."""

import numpy as np
import pytest

import ferrule as fr
from support import normal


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


def test_a_profile_counts_the_runs_of_each_kernel():
    function = lambda x, w: model(x, w, 2)
    profile, plan = fr.profile(function, *ARGUMENTS), fr.plan(function, *ARGUMENTS)
    rows = sorted(profile.rows)
    assert [row.kernel for row in rows] == list(range(len(plan.kernels) + 1))
    (product,) = (row for row in rows if row.kind == "matmul")
    assert product.runs == 1 and product.seconds > 0
    assert [line.code for line in product.lines] == ["h = x @ w", "h = np.tanh(h) * 2"]
    assert [row.runs for row in rows].count(0) == 2  # the branches that are not taken
    assert "h = x @ w" in str(profile)


def test_a_profile_raises_what_the_function_raises():
    with pytest.raises(IndexError):
        fr.profile(lambda x, i: x[i], normal(3), np.int64(3))


def test_only_our_own_kernels_can_be_timed():
    with pytest.raises(fr.errors.UnsupportedError, match="only cpu"):
        fr.profile(np.exp, normal(3), target=fr.Target("cpu", kernels=False))

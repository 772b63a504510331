"""Products with scales and in segments, in the dtypes that are meant for them."""

import ml_dtypes
import numpy as np
import pytest

import ferrule as fr
from cases_science import by_groups, spread
from ferrule import nn
from support import assert_same, normal, seeded, together


def scaled_calls():
    """Thin and wide, with the weights on each side and each way round."""
    calls = []
    for dtype, axis, rows in [
        ("int4", 1, 1),
        ("uint4", 0, 1),
        ("float4_e2m1fn", 1, 3),
        ("uint1", 1, 1),
        ("float8_e4m3fn", 0, 2),
    ]:
        w = seeded(dtype).integers(-8, 8, (64, 96)).astype(dtype)
        exponents = seeded(dtype).integers(124, 130, (4, 3)).astype(np.uint8)
        scale, x = np.exp2(exponents - np.float32(127)), normal(rows, w.shape[axis])
        expected = np.tensordot(x, spread(w, scale), (1, axis))

        def both(x, w, exponents, scale, axis=axis):
            right = nn.contract(x, w, [(1, axis)], y_scale=exponents)
            return right, nn.contract(w, x, [(axis, 1)], x_scale=scale).T

        calls.append((both, [x, w, exponents, scale.astype(np.float16)], (expected, expected)))
    return calls


@pytest.mark.slow_on("vulkan")
def test_narrow_weights_with_block_scales(target):
    calls = scaled_calls()
    function, arguments = together([call[:2] for call in calls])
    assert_same(fr.jit(function, target=target)(arguments), [call[2] for call in calls], 1e-4)


def test_the_accumulator_is_wider_than_the_operands():
    x = np.full(1000, 7, ml_dtypes.int4)
    assert_same(nn.contract(x, x, [(0, 0)], initial=5), np.int32(49_005))
    x = np.full(4097, 1, np.float16)
    assert_same(nn.contract(x, x, [(0, 0)]), np.float32(4097))
    assert_same(nn.contract(x, x, [(0, 0)], dtype=np.float64), np.float64(4097))


@pytest.mark.slow_on("vulkan")
def test_one_module_serves_any_offsets_and_refuses_bad_ones(target):
    compiled, x, w = fr.jit(nn.segmented_matmul, target=target), normal(40, 3), normal(5, 3, 2)
    drawn = np.sort(seeded("offsets").integers(0, 41, (5, 6)))
    for offsets in [*drawn, *np.array([[0] * 6, [40] * 6, [0, 0, 40, 40, 40, 40]])]:
        assert_same(compiled(x, w, offsets), by_groups(x, w, offsets))
    for offsets, message in [([0, 9, 8, 9, 9, 9], "decrease"), ([0, 1, 2, 3, 4, 41], "40 rows")]:
        with pytest.raises(ValueError, match=message) as raised:
            compiled(x, w, np.array(offsets))
        assert raised.value.message.replace(" ", "").endswith(str(offsets).replace(" ", ""))


def test_bad_offsets_are_shown_from_inside_a_loop_and_a_derivative():
    def loss(w, x, counts):
        def step(h, own):
            return nn.segmented_matmul(h, w, np.cumsum(own)), ()

        return fr.vmap(lambda each: fr.scan(step, x, each)[0])(counts).sum()

    counts = np.array([[[0, 2, 2], [0, 1, 7]]])
    for run in (fr.grad(loss), fr.jit(fr.grad(loss))):
        with pytest.raises(ValueError, match=r"to the 4 rows: \[\[0, 1, 8\]\]"):
            run(normal(2, 3, 3), normal(4, 3), counts)


def test_a_nan_stays_in_its_own_group():
    x, offsets = normal(8, 2), np.array([0, 3, 7])
    x[[2, 7]] = np.nan
    assert np.isnan(nn.segmented_outer(x, x, offsets)).all((1, 2)).tolist() == [True, False]


@pytest.mark.parametrize("groups", [2, 64])
def test_work_follows_the_rows(groups):
    program = fr.program(
        nn.segmented_matmul, normal(512, 8), normal(groups, 8, 4), np.zeros(groups + 1, int)
    )
    (product,) = [each for each in program.equations if each.primitive.name == "segmented_matmul"]
    body = product.primitive.body([x.spec for x in product.operands])
    dots = [each for each in body.walk() if each.primitive.name == "dot_general"]
    assert sum(each.results[0].spec.size for each in dots) <= 1.5 * 512 * 4


X = normal(4, 6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: nn.contract(X, X, [(1, 1)], x_scale=X[:, :4]),
            r"\(4, 4\) of x_scale does not divide \(4, 6\)",
        ),
        (lambda: nn.contract(X, X, [(1, 0)]), r"\(1,\) of \(4, 6\) do not match \(0,\)"),
        (lambda: nn.contract(X, X, [(1, 1)], dtype=int), "float32 in int64"),
        (lambda: nn.segmented_matmul(X, X, [0, 4]), r"not \(4, 6\), \(4, 6\) and \(2,\)"),
        (lambda: nn.segmented_outer(X, X, [0, 3, 2]), r"offsets decrease: \[0, 3, 2\]"),
        (lambda: nn.segmented_outer(X, X, [0, 5]), r"from 0 to the 4 rows: \[0, 5\]"),
    ],
)
def test_bad_input_is_named_with_its_values(call, message):
    with pytest.raises(fr.FerruleError, match=message):
        call()

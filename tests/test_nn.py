"""`ferrule.nn` against SciPy, and against the definitions written as loops."""

import itertools

import numpy as np
import pytest
from scipy import signal, special

import ferrule as fr
from cases import CUBE, MASK, ROW, X
from ferrule import nn
from support import assert_same, inner, normal, operations

WIDE = np.linspace(-30, 30, 121)


def test_activations():
    assert_same(nn.relu(np.array([-1, 2, np.nan])), np.array([0, 2, np.nan]))
    assert fr.grad(nn.relu)(0.0) == 0
    np.testing.assert_allclose(nn.sigmoid(WIDE), special.expit(WIDE), 1e-15)
    np.testing.assert_allclose(nn.erf(WIDE), special.erf(WIDE), 1e-15)
    np.testing.assert_allclose(nn.gelu(WIDE, approximate=False), WIDE * special.ndtr(WIDE), 1e-12)
    by_tanh = WIDE * (1 + np.tanh(np.sqrt(2 / np.pi) * (WIDE + 0.044715 * WIDE**3))) / 2
    assert_same(nn.gelu(WIDE), by_tanh)
    assert_same(
        nn.one_hot(np.array([2, 0, 7]), 3, axis=0), np.float32([[0, 1, 0], [0] * 3, [1, 0, 0]])
    )


@pytest.mark.parametrize("axis", [-1, 0, (0, 2), None])
def test_probabilities_and_moments_over_any_axes(axis):
    x = CUBE * 50
    assert_same(nn.softmax(x, axis), special.softmax(x, axis))
    assert_same(nn.log_softmax(x, axis), special.log_softmax(x, axis))
    assert_same(nn.logsumexp(x, axis, keepdims=True), special.logsumexp(x, axis, keepdims=True))
    assert_same(nn.moments(x, axis), (x.mean(axis), x.var(axis)))
    spread = np.sqrt(x.var(axis, keepdims=True) + 1e-5)
    assert_same(
        nn.layer_norm(x, ROW, 1, axis=axis), (x - x.mean(axis, keepdims=True)) / spread * ROW + 1
    )


def test_a_row_that_is_all_masked_gives_zeros_and_no_gradient():
    mask = np.array([[False] * 4, [True, False, True, False], [True] * 4])
    value, gradient = fr.value_and_grad(lambda x: nn.softmax(x, where=mask)[0] @ ROW)(X)
    assert value == 0 and not gradient.any()
    assert_same(nn.softmax(X, where=mask)[1, ::2], special.softmax(X[1, ::2]))
    assert (nn.log_softmax(X, where=mask)[~mask] == -np.inf).all()


def test_sparse_cross_entropy():
    labels = np.uint8([3, 0, 1])
    assert_same(
        nn.sparse_cross_entropy(X * 99, labels), -special.log_softmax(X * 99, 1)[range(3), labels]
    )
    with pytest.raises(IndexError, match="4 classes"):
        nn.sparse_cross_entropy(X, np.array([0, -1, 1]))


def test_attention():
    q, k, v, bias = normal(2, 3, 5), normal(4, 5), normal(2, 4, 6), X
    mask = MASK | (np.arange(4) == 0)
    scores = np.where(mask & np.tri(3, 4, dtype=bool), q @ k.T / 5**0.5 + bias, -np.inf)
    assert_same(nn.attention(q, k, v, bias, mask, is_causal=True), special.softmax(scores, -1) @ v)
    assert_same(nn.attention(q, k, v, scale=2), special.softmax(2 * q @ k.T, -1) @ v)


def test_the_important_compositions_keep_their_names():
    def function(x):
        return nn.softmax(x), nn.attention(x, x, x), nn.sparse_cross_entropy(x, x.argmax(1))

    names = ["softmax", "attention", "sparse_cross_entropy"]
    assert set(names) <= set(operations(fr.program(function, X)))
    assert all(f'"ferrule.{name}"' in fr.lower(function, X) for name in names)


def test_top_k_takes_nan_and_then_the_first_of_equals():
    values, places = nn.top_k(np.array([1, 5, np.nan, 5, -1]), 3)
    assert_same((values, places), (np.array([np.nan, 5, 5]), np.array([2, 1, 3])))
    assert_same(nn.top_k(X, 2, axis=0)[0], np.sort(X, 0)[:0:-1])


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize(("stride", "dilation", "groups"), [(1, 1, 1), (2, 1, 2), (3, 2, 4)])
def test_conv(rank, stride, dilation, groups):
    x, w = normal(2, *(7, 6, 5)[:rank], 4), normal(*(3, 2, 3)[:rank], 4 // groups, 8)
    padding = [(1, 2), (0, 1), (2, 0)][:rank]
    padded = np.pad(x, [(0, 0), *padding, (0, 0)])
    spread = np.zeros(
        [(n - 1) * dilation + 1 for n in w.shape[:rank]] + list(w.shape[rank:]), w.dtype
    )
    spread[(np.s_[::dilation],) * rank] = w
    parts = np.split(padded, groups, -1)
    channels = [
        signal.correlate(parts[n * groups // 8], spread[None, ..., n], "valid", "direct")
        for n in range(8)
    ]
    expected = np.concatenate(channels, -1)[(slice(None), *[np.s_[::stride]] * rank)]
    assert_same(
        nn.conv(x, w, stride=stride, padding=padding, dilation=dilation, groups=groups), expected
    )


def test_pools_leave_their_padding_out():
    x = -np.abs(normal(1, 5, 4, 2))
    for pool, combine in ((nn.max_pool, np.max), (nn.avg_pool, np.mean)):
        same = pool(x, 3, stride=2, padding="same")
        assert same.shape == (1, 3, 2, 2)
        for i, j in itertools.product(range(3), range(2)):
            window = x[0, max(2 * i - 1, 0) : 2 * i + 2, 2 * j : 2 * j + 3]
            assert_same(same[0, i, j], combine(window, (0, 1)))
        assert_same(pool(x, 2), combine(x[:, :4].reshape(1, 2, 2, 2, 2, 2), (2, 4)))


def test_fold_is_the_transpose_of_windows():
    x, options = normal(9, 2, 30), {"step": (2, 1), "dilation": (3, 1), "axis": (0, 2)}
    found = nn.windows(x, (2, 20), **options)
    view = np.lib.stride_tricks.sliding_window_view(x, (4, 20), (0, 2))
    assert_same(found, view[::2, ..., ::3, :])
    weights = normal(*found.shape)
    assert_same(inner(nn.fold(weights, (9, 30), **options), x), inner(weights, found), 1e-4)


def test_pad_with_interior_and_negative_amounts():
    x = np.array([1, 2, 3])
    assert nn.pad(x, 9, [(1, 2, 1)]).tolist() == [9, 1, 9, 2, 9, 3, 9, 9]
    assert nn.pad(x, 0, [(-1, -2, 2)]).tolist() == [0, 0, 2, 0]
    assert nn.pad(x, 9, [(-4, 2, 0)]).tolist() == [9]
    assert nn.pad(x[:0], 9, [(1, 1, 3)]).tolist() == [9, 9]


def test_assemble_writes_in_order():
    pieces = [(np.s_[0], ROW), (np.s_[:, 1:3], 7)]
    expected = np.float32([[ROW[0], 7, 7, ROW[3]], [-1, 7, 7, -1]])
    assert_same(nn.assemble((2, 4), pieces, fill_value=-1), expected)


def test_a_block_at_a_run_time_offset(target):
    def function(x, i, j, mode=None):
        block = nn.dynamic_slice(x, (i, 1, j), (1, 2, 2), mode=mode)
        return block, nn.dynamic_update_slice(x, -block, (i, 1, j), mode=mode)

    expected = CUBE[1:, 1:, 2:], fr.at(CUBE)[1:, 1:, 2:].set(-CUBE[1:, 1:, 2:])
    compiled = fr.jit(function, target=target)
    assert_same(compiled(CUBE, 1, -2), expected)
    assert_same(function(CUBE, 5, 3, "clip"), expected)
    with pytest.raises(IndexError, match="axis 2"):
        compiled(CUBE, 1, 3)


WHOLE_PREFIX = {
    **{name: getattr(np, name) for name in ("sum", "prod", "max", "min", "argmax", "argmin")},
    "logaddexp": special.logsumexp,
    "moments": lambda x, axis: np.stack([x.mean(axis), x.var(axis)]),
}


@pytest.mark.parametrize("kind", WHOLE_PREFIX)
@pytest.mark.parametrize("cut", [0, 3, 7])
def test_running_goes_on_from_its_carry(kind, cut):
    x = np.round(normal(3, 7), 1)
    x[0, 4], x[1, 5] = np.nan, x[1, :5].max()
    carry, first = nn.running(x[:, :cut], kind, axis=1)
    second = nn.running(x[:, cut:], kind, axis=1, initial=carry)[1]
    expected = np.stack([WHOLE_PREFIX[kind](x[:, : n + 1], 1) for n in range(7)], -1)
    assert_same(np.concatenate([first, second], -1), expected)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: nn.conv(CUBE, normal(2, 3, 5)), r"f32\[2,3,5\] does not fit"),
        (lambda: nn.conv(CUBE, normal(4, 4, 1)), "spans"),
        (lambda: nn.conv(CUBE, normal(2, 4, 1), padding="full"), "padding must be"),
        (lambda: nn.max_pool(CUBE, 2, stride=0), "stride must be"),
        (lambda: nn.attention(X, X.T, X), "do not fit"),
        (lambda: nn.top_k(X, 5), "5 of 4"),
        (lambda: nn.fold(X, 9), "6 windows"),
        (lambda: nn.running(X, "mean"), "moments"),
    ],
)
def test_a_mistake_is_named(function, message):
    with pytest.raises(ValueError, match=message) as caught:
        function()
    assert "test_nn.py" in str(caught.value)


def test_silu_and_rms_norm():
    assert_same(nn.silu(WIDE), WIDE * special.expit(WIDE))
    assert nn.silu(-np.inf) == 0
    expected = X / np.linalg.norm(X, axis=0) * 3**0.5 * ROW
    assert_same(nn.rms_norm(X, ROW, axis=0, epsilon=0), expected)


@pytest.mark.parametrize("interleaved", [False, True])
def test_rope_turns_each_pair_as_a_complex_number(interleaved):
    x, places = normal(2, 5, 6, dtype=float), np.array([3, 0, 9, 1, 700])
    real, imaginary = np.s_[::2, 1::2] if interleaved else np.s_[:3, 3:]
    turned = (x[..., real] + 1j * x[..., imaginary]) * np.exp(
        1j * np.outer(places, 50.0 ** -(np.arange(3) / 3))
    )
    found = nn.rope(x, places, base=50, interleaved=interleaved)
    assert_same(found[..., real] + 1j * found[..., imaginary], turned)
    assert_same(nn.rope(x), nn.rope(x, np.arange(5)))
    with pytest.raises(ValueError, match="even"):
        nn.rope(x[..., 1:])


def test_dropout_keeps_the_mean():
    key, x = fr.random.key(0), np.full(20_000, 3, np.float32)
    dropped = nn.dropout(key, x, 0.25)
    assert set(dropped) == {0, 4} and abs(dropped.mean() - 3) < 0.05
    assert_same(fr.grad(lambda x: nn.dropout(key, x, 0.25).sum())(x), dropped / 3)
    assert_same([nn.dropout(key, x, 0), nn.dropout(key, x, 1)], [x, 0 * x])
    for call in nn.dropout, fr.program(nn.dropout, key, x, 0.5):
        with pytest.raises(ValueError, match="from 0 to 1"):
            call(key, x, 1.5)


def test_each_head_of_keys_serves_a_run_of_heads_of_queries():
    q, k, v = normal(2, 6, 3, 4), normal(2, 2, 5, 4), normal(2, 2, 5, 7)
    expected = [nn.attention(q[:, n], k[:, n // 3], v[:, n // 3]) for n in range(6)]
    assert_same(nn.attention(q, k, v), np.stack(expected, 1))


@pytest.mark.parametrize(
    ("options", "lengths"),
    [
        ({}, (6, 6)),
        ({"stride": 2, "padding": "same"}, (8, 10)),
        ({"stride": (3, 1), "dilation": 2, "padding": [(1, 0), (1, 1)], "groups": 2}, (13, 5)),
    ],
)
def test_conv_transpose_is_the_transpose_of_conv(options, lengths):
    y, w = normal(2, 4, 5, 6, dtype=float), normal(3, 2, 2, 6, dtype=float)
    x = normal(2, *lengths, 2 * options.get("groups", 1), dtype=float)
    assert_same(inner(nn.conv_transpose(y, w, **options), x), inner(y, nn.conv(x, w, **options)))

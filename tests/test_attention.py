"""Attention runs in blocks of queries, stores no scores, and skips what its mask hides."""

import numpy as np
import pytest

import ferrule as fr
from ferrule import nn
from ferrule_lowering.kernels.block_split import split_into_blocks
from ferrule_lowering.kernels.blocks import BLOCK, BlockKernel
from ferrule_lowering.kernels.masks import find_masking
from legalized import Legalized
from support import alone, assert_same, normal, slow_except
from test_product_kernels import kernels, largest_stored


def softmax(scores):
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    return shares / shares.sum(-1, keepdims=True)


def late_division(q, k, v, mask):
    scores = np.where(~mask, -np.inf, np.einsum("hqd,hkd->hqk", q, k) / 4)
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    return np.einsum("hqk,hkd->hqd", shares, v) / shares.sum(-1, keepdims=True)


def as_bias(mask):
    return np.where(mask, np.float32(0), -np.inf)


#: Each with whether hidden keys can be skipped.
SPELLINGS = {
    "where": (lambda q, k, v, m: softmax(np.where(m, q @ k.mT / 4, -np.inf)) @ v, True),
    "late division": (late_division, True),
    "nn": (lambda q, k, v, m: nn.attention(q, k, v, mask=m), True),
    "a large number": (lambda q, k, v, m: softmax(np.where(m, q @ k.mT, -1e9)) @ v, True),
    "added": (lambda q, k, v, m: softmax(q @ k.mT - ~m * np.float32(1e9)) @ v, True),
    "-inf added": (lambda q, k, v, m: softmax(as_bias(m) + q @ k.mT / 4) @ v, True),
    "a small number": (lambda q, k, v, m: softmax(np.where(m, q @ k.mT, -9)) @ v, False),
    "a floor": (lambda q, k, v, m: (softmax(np.where(m, q @ k.mT, -np.inf)) + 1) @ v, False),
}  # fmt: skip
S, T = fr.Dim("s"), fr.Dim("t")
SPECS = [fr.Spec((2, n, 8), "float32") for n in (S, T, T)] + [fr.Spec((S, T), "bool")]


def arguments(s, t, past=0):
    return normal(2, s, 8), normal(2, t, 8), normal(2, t, 8, seed=1), np.tri(s, t, past, bool)


def gradient(function):
    return fr.grad(lambda *args: np.sin(function(*args)).sum(), (0, 1, 2))


@pytest.mark.parametrize("name", SPELLINGS)
def test_no_spelling_stores_its_scores_forward_or_backward(name):
    function, skips = SPELLINGS[name]
    specs = [fr.Spec((4, 3000, 16), "float32")] * 3 + [fr.Spec((3000, 3000), "bool")]
    forward, backward = Legalized(function, *specs), Legalized(gradient(function), *specs)
    assert max(map(largest_stored, (forward, backward))) <= 3000 * 3000  # one mask, not four heads
    for legal in forward, backward:
        (body,) = (x.primitive.body for x in kernels(legal) if isinstance(x.primitive, BlockKernel))
        assert bool(find_masking(body, split_into_blocks(body))) == skips


@pytest.mark.parametrize("name", slow_except(["where"], SPELLINGS))
def test_the_code_is_right_and_in_bounds(name):
    function, args = SPELLINGS[name][0], arguments(BLOCK + 3, BLOCK + 9, 2)
    for each in function, gradient(function):
        found = Legalized(each, *SPECS).by_kernel_code(*args, s=BLOCK + 3, t=BLOCK + 9)
        assert_same(found, fr.program(each, *args)(*args), 1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", SPELLINGS)
def test_skipping_changes_no_result_at_any_length(name, tmp_path):
    def function(*args):
        return SPELLINGS[name][0](*args), gradient(SPELLINGS[name][0])(*args)

    fr.export(function, *SPECS, path=tmp_path, targets=alone("cpu"), examples=())
    model, (q, k, v, mask) = fr.load(tmp_path), arguments(2 * BLOCK + 5, 300)
    holes, blank = mask & (normal(*mask.shape) > 0), np.zeros_like(mask)
    holes[3, -1] = True
    spoiled = [fr.at(v)[1, -1, 2].set(value) for value in (np.inf, np.nan)]
    cases = [arguments(1, 1), arguments(1, 700, 699), arguments(9 * BLOCK + 1, 500, 20)]
    cases += [(q, k, v, holes), (q, k, v, blank), *((q, k, each, mask) for each in spoiled)]
    cases += [(q, fr.at(k)[0, -1].set(value), v, mask) for value in (np.nan, 1e12)]
    for args in [*cases, (fr.at(q)[0, 2].set(np.nan), k, v, mask)]:
        with np.errstate(all="ignore"):
            assert_same(model.main(*args), function(*args), 1e-4)


def test_a_cache_is_read_up_to_its_length_with_no_copy_for_its_repeated_heads():
    def attend(q, cache, length):
        keys, values = np.repeat(cache[:, :, :length], 3, 1)
        return softmax(q @ keys.mT) @ values

    q, cache = normal(6, 1, 16), normal(2, 2, 600, 16, dtype=np.float16)
    cache[:, :, 37:] = np.nan
    legal = Legalized(attend, q, cache, np.int64(37))
    assert largest_stored(legal) == q.size
    assert_same(legal.by_kernel_code(q, cache, np.int64(37)), attend(q, cache, 37))


@pytest.mark.parametrize("batch", [(), (1,)])
def test_a_single_head_stores_no_scores_either(batch, monkeypatch):
    def attend(q, k, v):
        return softmax(q @ k.mT) @ v

    specs = [fr.Spec((*batch, 3000, 16), "float32")] * 3
    assert (
        max(largest_stored(Legalized(f, *specs)) for f in (attend, gradient(attend))) < 3000 * 100
    )
    args = [normal(*batch, BLOCK + 3, 8, seed=n) for n in range(3)]
    for each in attend, gradient(attend):
        legal = Legalized(each, *[fr.Spec((*batch, S, 8), "float32")] * 3)
        assert_same(legal.by_kernel_code(*args, s=BLOCK + 3), fr.program(each, *args)(*args), 1e-4)

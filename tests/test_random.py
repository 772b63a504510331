"""`ferrule.random`: published vectors, the same bits everywhere, and the right distributions."""

import numpy as np
import pytest
from scipy import special, stats

import ferrule as fr
from ferrule import random
from support import assert_same

KEY, COUNT = random.key(2024), 20_000
#: Key, counter and result of Threefry-2x32-20, from the known answers of D. E. Shaw's Random123.
VECTORS = [
    (0, 0, [0x6B200159, 0x99BA4EFE]),
    (2**64 - 1, 2**64 - 1, [0x1CB996FC, 0xBB002BE7]),
    (0x13198A2E_03707344, 0x243F6A88_85A308D3, [0xC4923A9C, 0x483DF7A0]),
]


def enciphered(seeds, counters):
    return fr.vmap(lambda seed, counter: random.fold_in(random.key(seed), counter))(seeds, counters)


def draws(key):
    widths = ("uint8", "uint16", "uint32", "uint64")
    floats = ("float16", "bfloat16", "float32", "float64")
    return (
        [random.bits(key, (9,), dtype) for dtype in widths],
        [random.uniform(key, (9,), dtype) for dtype in floats],
        random.bernoulli(key, 0.3, (9,)),
    )


@pytest.mark.slow_on("vulkan")
def test_every_target_gives_the_published_vectors_and_the_same_bits(target):
    seeds, counters, expected = (np.array(each, np.uint64) for each in zip(*VECTORS, strict=True))

    def function(seeds, counters, keys):
        others = random.normal(keys[0], (9,)), random.categorical(keys[1], np.zeros((9, 4)))
        return enciphered(seeds, counters), fr.vmap(draws)(keys), others

    args = seeds, counters, (keys := random.split(KEY))
    vectors, mapped, others = fr.jit(function, target=target)(*args)
    np.testing.assert_array_equal(vectors, expected)
    np.testing.assert_array_equal(enciphered(seeds, counters), expected)
    for lane, key in enumerate(keys):
        for found, alone in zip(*(fr.tree.leaves(x) for x in (mapped, draws(key))), strict=True):
            assert np.asarray(found)[lane].tobytes() == alone.tobytes()
    assert_same(others, function(*args)[2])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_follow_their_distributions(dtype):
    uniform, normal = random.uniform(KEY, COUNT, dtype, 2, 5), random.normal(KEY, COUNT, dtype)
    assert uniform.dtype == normal.dtype == dtype
    assert stats.kstest(uniform, stats.uniform(2, 3).cdf).pvalue > 0.01
    assert stats.kstest(normal, stats.norm.cdf).pvalue > 0.01


def test_discrete_draws_follow_their_distributions():
    def fits(values, probabilities):
        return stats.chisquare(np.bincount(values), COUNT * np.array(probabilities)).pvalue > 0.01

    logits = np.array([0.5, -1, 2])
    assert fits(random.integers(KEY, COUNT, -2, 3, np.int8) + 2, [0.2] * 5)
    assert fits(random.integers(KEY, COUNT, -(2**63), 2**62) // 2**62 + 2, [1 / 3] * 3)
    assert fits(random.bernoulli(KEY, 0.3, COUNT), [0.7, 0.3])
    assert fits(random.categorical(KEY, logits, shape=COUNT), special.softmax(logits))
    orders = fr.vmap(lambda key: random.permutation(key, 3))(random.split(KEY, COUNT))
    assert fits(np.unique(orders, axis=0, return_inverse=True)[1], [1 / 6] * 6)


def test_certain_outcomes_are_certain():
    assert random.bernoulli(KEY, np.float32([0, 1]), (999, 2)).sum(0).tolist() == [0, 999]
    assert (random.categorical(KEY, np.array([[-np.inf], [0]]), 0, (999, 1)) == 1).all()
    rows = np.arange(12).reshape(2, 6)
    assert_same(np.sort(random.permutation(KEY, rows, 1)), rows)


def test_keys_that_are_split_or_folded_are_independent():
    keys = random.split(KEY, 3)
    assert_same(random.fold_in(KEY, 2), keys[2])
    samples = [random.normal(key, COUNT) for key in (KEY, *keys)]
    assert np.abs(np.corrcoef(samples) - np.eye(4)).max() < 0.03


def test_mistakes_are_named():
    with pytest.raises(TypeError, match=r"fr\.random\.key"):
        random.normal(7)
    with pytest.raises(ValueError, match="does not fit int8"):
        random.integers(KEY, (), 0, 200, np.int8)

"""Loops under `vmap` whose steps index arrays, and so have checks."""

import numpy as np

import ferrule as fr
import ferrule.numpy as fnp


def chain_lengths(table, starts):
    return fr.vmap(lambda i: _chain_length(table, i))(starts)


def bisect_own_rows(rows, wanted):
    def each(row, x):
        def step(ends):
            middle = (ends[0] + ends[1]) // 2
            is_above = row[middle] < x
            return np.where(is_above, middle + 1, ends[0]), np.where(is_above, ends[1], middle)

        return fr.while_loop(lambda ends: ends[0] < ends[1], step, (0, len(row)))[0]

    return fr.vmap(each)(rows, wanted)


def count_visits(table, starts):
    def each(i, number):
        def step(state):
            return table[state[0]], fr.at(state[1])[state[0] % 6].add(number)

        return fr.while_loop(lambda s: s[0] > 0, step, (i, np.zeros(6, np.int64)))[1]

    return fr.vmap(each)(starts, fnp.arange(starts.shape[0]))


def walk(table, starts):
    def each(i):
        return fr.fori_loop(0, 9, lambda step, j: table[(j + step) % 50].astype(j.dtype), i)

    return fr.vmap(each)(starts)


def walk_and_record(table, starts):
    def each(i):
        return fr.scan(lambda j, _: (table[table[j]], j), i, length=9)

    return fr.vmap(each)(starts)


def leap(table, starts):
    def each(i):
        def step(j):
            return fr.fori_loop(0, 9, lambda _, k: table[table[k]], j)

        return fr.while_loop(lambda j: j > 0, step, i)

    return fr.vmap(each)(table[starts])


def walk_by_parity(table, starts):
    """The branch that is not taken would index out of range."""

    def step(j):
        return fr.cond(j % 2 == 0, lambda: table[j + j % 2 * 99], lambda: table[j - 1] + 1)

    return fr.vmap(lambda i: fr.fori_loop(0, 9, lambda _, j: step(j), i))(starts)


def walk_three_ways(table, starts):
    def each(i):
        def step(j):
            near = fr.cond(i > 9, lambda: table[i - 10 + 60 * (i <= 9).astype(i.dtype)], lambda: i)
            ways = [lambda: table[j], lambda: np.minimum(near, j - 1), lambda: table[table[j]]]
            return fr.switch(j % 3, ways)

        return fr.while_loop(lambda j: j > 0, step, i)

    return fr.vmap(each)(starts)


def walk_by_coins(table, starts):
    """Which branch each step takes is known before the loop."""

    def step(j, coin):
        return fr.cond(coin > 9, lambda: table[j - coin], lambda: table[j // 2 + 2 * coin]), None

    return fr.vmap(lambda i: fr.scan(step, i, (table[20:29] + i) % 20)[0])(starts)


def count_pairs(table, starts):
    def step(state, _):
        j, counts = state
        return (table[j], fr.at(counts)[np.stack([j, j // 2, j]) % 5].add(1)), None

    return fr.vmap(lambda i: fr.scan(step, (i, np.zeros(5)), length=9)[0][1])(starts)


def _chain_length(table, i):
    return fr.while_loop(lambda s: s[0] > 0, lambda s: (table[s[0]], s[1] + 1), (i, 0))[1]


def record_chain_lengths(table, starts):
    def each(i):
        def step(total, offset):
            length = _chain_length(table, (i + offset) % 50)
            return total * 2 + length, length

        return fr.scan(step, np.int64(0), table[20:29], reverse=True)

    return fr.vmap(each)(starts)


def chains_of_chains(table, starts):
    """An element that has stopped, or skips the branch, would never leave the inner loop."""

    def step(state):
        j, total = state
        length = fr.cond(j % 2 == 1, lambda: _steps_to_one(j), lambda: _chain_length(table, j))
        return table[j // 3], total + length + _steps_to_one(2 * j - 1)

    return fr.vmap(lambda i: fr.while_loop(lambda s: s[0] > 0, step, (i, 0))[1])(starts % 12)


def _steps_to_one(odd):
    return fr.while_loop(lambda s: s[0] != 1, lambda s: (s[0] - 2, s[1] + 1), (odd, 0))[1]


def implicit_steps(rows, rates):
    """Backward Euler for y' = -rate * y ** 3, with Newton's method in each step."""

    def each(y, rate):
        def step(n, y):
            def residual(z):
                return z + 0.1 * rate * z**3 - y

            def newton(z):
                return z - residual(z) / (1 + 0.3 * rate * z**2)

            return fr.iterate(
                newton, y, until=lambda z: abs(residual(z)).max() < 1e-9, max_steps=50
            )

        return fr.fori_loop(0, 9, step, y)

    return fr.vmap(each)(rows, rates)


#: Each entry is less than its index, so every chain ends at 0.
TABLE = (np.arange(50) * np.random.default_rng(0).uniform(0.5, 1, 50)).astype(np.int32)
STARTS = np.arange(140, dtype=np.int32) % 50
_ROWS = np.sort(np.random.default_rng(0).normal(size=(140, 40)).astype(np.float32))
BATCHED_LOOPS = {
    "chains in a table": (chain_lengths, [TABLE, STARTS], "resumable_loop"),
    "bisection": (bisect_own_rows, [_ROWS, _ROWS[:, 0] + STARTS / np.float32(9)], "resumable_loop"),
    "counts of visits": (count_visits, [TABLE, STARTS], "resumable_loop"),
    "nested chains": (leap, [TABLE, STARTS], "resumable_loop"),
    "walks": (walk, [TABLE, STARTS], "loop"),
    "recorded walks": (walk_and_record, [TABLE, STARTS], "loop"),
    "branches that index": (walk_by_parity, [TABLE, STARTS], "loop"),
    "branches in a while": (walk_three_ways, [TABLE, STARTS], "resumable_loop"),
    "branches by rows": (walk_by_coins, [TABLE, STARTS], "loop"),
    "several additions": (count_pairs, [TABLE, STARTS], "loop"),
    "a while in a scan": (record_chain_lengths, [TABLE, STARTS], "resumable_loop"),
    "whiles in a while": (chains_of_chains, [TABLE, STARTS], "resumable_loop"),
    "implicit steps": (
        implicit_steps,
        [_ROWS[:, ::16].astype(float), STARTS / 9],
        "resumable_loop",
    ),
}

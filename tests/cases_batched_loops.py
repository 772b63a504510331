"""Loops under `vmap` whose steps index arrays, and so have checks."""

import numpy as np

import ferrule as fr
import ferrule.numpy as fnp


def chain_lengths(table, starts):
    def each(i):
        return fr.while_loop(lambda s: s[0] > 0, lambda s: (table[s[0]], s[1] + 1), (i, 0))[1]

    return fr.vmap(each)(starts)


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


#: Each entry is less than its index, so every chain ends at 0.
TABLE = (np.arange(50) * np.random.default_rng(0).uniform(0.5, 1, 50)).astype(np.int32)
STARTS = np.arange(140, dtype=np.int32) % 50
_ROWS = np.sort(np.random.default_rng(0).normal(size=(140, 40)).astype(np.float32))
BATCHED_LOOPS = {
    "chains in a table": (chain_lengths, [TABLE, STARTS], "masked_loop"),
    "bisection": (bisect_own_rows, [_ROWS, _ROWS[:, 0] + STARTS / np.float32(9)], "masked_loop"),
    "counts of visits": (count_visits, [TABLE, STARTS], "masked_loop"),
    "nested chains": (leap, [TABLE, STARTS], "masked_loop"),
    "walks": (walk, [TABLE, STARTS], "loop"),
    "recorded walks": (walk_and_record, [TABLE, STARTS], "loop"),
}

"""Programs that update arrays in place: as donated arguments, or as a bundle's state."""

import functools
import random
from dataclasses import dataclass

import numpy as np

import ferrule as fr
from fuzz import plain
from fuzz.case import Case, quietly
from fuzz.values import weighted

#: `{s}` and `{t}` are the two arrays, in either order. Values stay small whole numbers.
_UPDATES = {
    **{"{s}[i] = row": 6, "{s}[j] += row": 3, "{s}[i] = {s}[j]": 3, "{s}[i] = {t}[j] - row": 3},
    **{"{s}[0] = {s}[-1]": 1, "{s}[:, 1] = {t}[:, 0]": 1, "{s}[i, :2] = row[:2]": 1},
    **{"{s}[i, j % 2] = {s}.max()": 1, "{s}[1:3] = {s}[:2]": 1, "{s}[i : i + 2] = row": 2},
    **{
        "{s}[:j] = 1": 1,
        "{s}[np.stack([i, j])] = row": 2,
        "np.add.at({s}, np.stack([i, j, i]), row)": 1,
    },
    **{
        "{s}[{s}[0, 0].astype(np.int64) % 3] = row": 1,
        "{s}[1:] = {s}[:-1]": 0.5,
        "{s} += row": 0.5,
    },
    **{"{s}, {t} = {t}, {s}": 0.5, "{s} = {t}.copy()": 0.3, "{s}[{t} > 2] = 0": 0.3},
    **{"seen = seen + {s}[j]": 3, "seen = seen - {s}.sum(0) % 7": 2, "seen = {s}[i].copy()": 1},
    "fr.check(np.sum({s}[j]) % 3 != 0, 'a multiple of three')": 2,
    "{s} = fr.fori_loop(0, 2, lambda n, x: fr.at(x)[i + n].add(row), {s}).copy()": 1.5,
    "{s} = fr.fori_loop(0, j % 3, lambda n, x: fr.at(x)[n].set(x[n + 1]), {s}).copy()": 1,
    "{s} = fr.while_loop(lambda c: c[0] < 2, lambda c: (c[0] + 1, fr.at(c[1])[c[0]].add(row)), (i, {s}))[1].copy()": 0.5,
    "{s} = fr.cond(i < j, lambda x: fr.at(x)[i].set(row), lambda x: x, {s}).copy()": 1.5,
    "{s} = fr.scan(lambda c, r: (c + r[0], fr.at(r)[j % 2].set(c % 5)), row[0], {s})[1].copy()": 1,
}
_RESULTS = {"seen": 6, "{s}[i]": 2, "a0[j]": 2, "{s}": 0.5, "a1": 0.5}
_CALLS = 5


@dataclass(frozen=True, eq=False)
class StatefulCase(Case):
    """Its first two results replace its first two arguments, unless the call fails."""

    state_count = 2

    @functools.cached_property
    def calls(self):
        rng, function = random.Random(self.seed), self.function(fr=plain)
        *state, row, i, j = self.values
        calls = []
        for _ in range(_CALLS):
            calls.append([*state, row, i, j])
            try:
                with quietly():
                    state = function(*calls[-1])[: self.state_count]
            except (IndexError, fr.CheckError):
                pass
            i, j = (np.int64(_place(rng, len(state[0]))) for _ in range(2))
            row = np.roll(row, 1) + 1
        return calls


def _place(rng, length):
    return rng.choice([0, 1, 1, 2, 3, -1, -2, length - 2, length - 1, length])


def generate_state(seed, symbolic_share=0):
    rng = random.Random(seed)
    is_large = rng.random() < 0.3  # 128 KiB, from which a bundle updates its state in place
    shape = rng.choice([(130, 256), (40, 1000)] if is_large else [(6, 4), (9, 17), (12, 33)])
    dtype = rng.choice(["float32", "float32", "float64", "int32"])

    def filled(template):
        s, t = rng.sample(["v0", "v1"], 2)
        return template.format(s=s, t=t)

    updates = [filled(weighted(rng, _UPDATES)) for _ in range(rng.randint(1, 4))]
    last = f"return [v0, v1, {filled(weighted(rng, _RESULTS))}]"
    body = "\n".join(["v0, v1, seen = a0.copy(), a1.copy(), row", *updates, last])
    arguments = {
        "a0": f"draw(9, {shape}, np.{dtype}, {rng.randrange(1000)})",
        "a1": f"draw({rng.choice([1, 9])}, {shape}, np.{dtype}, {rng.randrange(1000)})",
        "row": f"draw(9, {shape[1:]}, np.{dtype}, {rng.randrange(1000)})",
        **{name: f"np.int64({_place(rng, shape[0] - 2)})" for name in "ij"},
    }
    is_donated = rng.random() < 0.35
    return (Case if is_donated else StatefulCase)(seed, arguments, body, donates=is_donated)

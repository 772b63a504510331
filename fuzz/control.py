"""Generates Python's own loops and branches. Its floats are short fractions, so sums are exact."""

import random
import textwrap

from fuzz.values import weighted

#: Each function starts so. `log` shows how often its side effects happen.
_START = """\
a, b, m, q = a.copy(), b.copy(), m.copy(), q.copy()
c, v, w = np.zeros(8), m[1], a[2:]
s, t, z = 0, 1.5, x
k, p, ok = 0, 2, False
"""
_HELPERS = """\
def bump(array, index, amount):
    if amount > 0:
        array[index] += amount
        return amount
    array[index] = 1

def first_above(array, limit):
    for place, item in enumerate(array):
        if item > limit:
            return place
    return -1

"""
_VECTORS, _FLOATS, _INTEGERS = "aaabbc", "sstz", "kkp"


class _General:
    def __init__(self, rng):
        self.rng, self.indices, self.items, self.loops, self.names = rng, [], [], 0, 0

    def filled(self, choices):
        """Each `{name}` in the chosen text is what the method of that name gives."""
        return weighted(self.rng, choices).format_map(self)

    def __getitem__(self, name):
        pools = {"A": _VECTORS, "F": _FLOATS, "K": _INTEGERS, "M": "mmq"}
        return self.rng.choice(pools[name]) if name in pools else getattr(self, name)()

    def small(self):
        """An integer that is mostly from 0 to 7."""
        return self.rng.choice([*self.indices * 3, "0", "1", "3", "n", "k % 8", "p % 5"])

    def index(self):
        return self.filled(
            {"{small}": 12, "{small} - 1": 2, "-1 - {small}": 1, "({small} + {small}) % 8": 2}
            | {"{small} + 1": 0.3, "ids[{small}]": 1, "min({small} + 2, 7)": 1, "7 - {small}": 1}
        )

    def integer(self):
        return self.filled(
            {"{K}": 4, "{small}": 4, "{integer} + {small}": 2, "({integer}) * 3 % 11": 1}
            | {"int({number})": 0.5, "math.floor({number})": 0.3, "abs({K} - 4)": 0.5}
            | {
                "max({K}, {small})": 0.5,
                "first_above({A}, {atom})": 0.4,
                "len({A}[{A} > {atom}])": 0.2,
            }
            | {"({K} if {test} else {small})": 0.4, "({K}) // 2": 0.5}
        )

    def atom(self):
        items = dict.fromkeys(self.items, 4)
        return self.filled(
            {"{A}[{index}]": 6, "{M}[{index}, {index}]": 3, "{F}": 4, "0.5": 1, "x": 1, "-2": 1}
            | {
                "v[{index}]": 0.7,
                "w[{small} % 6]": 0.5,
                "TABLE[{index}]": 0.5,
                "{M}[{index}][{index}]": 0.3,
            }
            | items
        )

    def number(self):
        return self.filled(
            {"{atom}": 10, "{atom} + {number}": 3, "{atom} - {number}": 2, "0.5 * {atom}": 2}
            | {"float({small})": 0.5, "abs({number})": 0.5, "min({number}, {atom})": 0.7}
            | {"max({atom}, {number}, 0.25)": 0.5, "({atom} if {test} else {atom})": 0.7}
            | {
                "{A}[:{small}].sum()": 1,
                "{A}[{A} > {atom}].sum()": 0.3,
                "{M}[{small}:, {index}].sum()": 0.5,
            }
            | {
                "sum(a[e] for e in range({small}) if b[e] > 0)": 0.3,
                "math.copysign(1, {atom} + 0.125)": 0.2,
            }
            | {"{atom} * math.floor({atom} % 2)": 0.3}
        )

    def test(self):
        return self.filled(
            {"{atom} > {atom}": 6, "{small} < {small}": 3, "{small} == {small}": 2, "ok": 1}
            | {"{test} and {test}": 1.5, "{test} or {test}": 1, "not ({test})": 1, "{K} % 2": 1}
            | {"1 <= {small} < 5": 1, "{small} in (1, 4)": 0.4, "any(e > x for e in {A})": 0.2}
            | {"{K} < 8 and {K} >= 0 and a[{K}] > 0": 0.5}
        )

    def simple(self):
        return self.filled(
            {"{A}[{index}] = {number}": 6, "{A}[{index}] += {number}": 4, "{F} += {number}": 5}
            | {"{M}[{index}, {index}] -= {number}": 3, "{F} = {number}": 3, "{K} = {integer}": 2}
            | {"{K} += 1": 3, "ok = {test}": 0.7, "s, t = t, s": 0.5, "{A} = {A} * 0.5 + {A}": 1}
            | {"a, b = b, a": 0.7, "{A} += {M}[{index}]": 1, "{M}[:, {index}] = {A}": 1}
            | {"{A}[:{small}] *= 0.5": 1, "{A}[1:] -= {A}[:-1]": 0.6, "v += {atom}": 0.5}
            | {"w[::2] = {atom}": 0.5, "v = {M}[{index}]": 0.3, "bump({A}, {index}, {atom})": 1}
            | {"c = a": 0.15, "{A} = {A}.copy()": 0.4, "log.append(len(log))": 0.3}
            | {
                "a[a > {atom}] -= 1": 0.5,
                "b[b < 0] = a[b < 0] * 2": 0.3,
                "{M}[{index}, {small}:] += 1": 0.7,
            }
            | {"assert {atom} < 3, 'large'": 0.2, "r = {M}[{index}]; r[{index}] = {atom}": 0.7}
            | {"m[{small}], m[0] = m[0].copy(), m[{small}].copy()": 0.3}
        )

    def block(self, depth):
        count = self.rng.choice([1, 1, 2, 2, 3])
        return textwrap.indent("\n".join(self.statement(depth) for _ in range(count)), "    ")

    def statement(self, depth):
        kind = weighted(self.rng, {"simple": 2 + 3 * depth, "if": 3, "for": 4 - depth, "while": 1})
        if kind == "simple" or depth >= 4:
            return self.simple()
        if kind == "if":
            text = f"if {self.test()}:\n{self.block(depth + 1)}{self.exit()}"
            for word, share in (f"elif {self.test()}", 0.2), ("else", 0.4):
                if self.rng.random() < share:
                    text += f"\n{word}:\n{self.block(depth + 1)}{self.exit()}"
            return text
        self.names += 1
        text = self.loop(depth, f"i{self.names}", f"e{self.names}", kind)
        return text + (f"\nelse:\n{self.block(depth + 1)}" if self.rng.random() < 0.08 else "")

    def exit(self):
        ways = {"": 7, "return s, t, k, a, b, c, m, q": 0.4, "raise KeyError('no')": 0.06}
        way = weighted(self.rng, ways | {"break": 1.2, "continue": 1} if self.loops else ways)
        return f"\n    {way}" * bool(way)

    def loop(self, depth, i, e, kind):
        heads = {
            **{"@i in range(4)": 4, "@i in range({small})": 3, "@i in range({small}, 7)": 2},
            **{"@i in range(6, {small}, -1)": 1, "@i in range(1, 8, 3)": 1, "@i in (1, 4)": 0.4},
            **{
                "@i in range(0, 8, 1 + n)": 0.5,
                "@i in reversed(range({small}))": 1,
                "@e in {A}": 1,
            },
            **{"@i, @e in enumerate({A}[:{small}])": 1, "@i, @e in zip(range(5), {M}[:, 2])": 0.7},
        }
        head = self.filled(heads).replace("@i", i).replace("@e", e)
        start = f"for {head}:"
        if kind == "while":
            head = i
            test = f"{i} < {self.rng.choice([3, 5, 'n'])} and ({self.test()})"
            start = f"{i} = 0\nwhile {test}:\n    {i} += 1"
        outer = self.indices, self.items
        own = head.split(" in ")[0].split(", ")
        self.indices, self.items = outer[0] + [i] * (i in own), outer[1] + [e] * (e in own)
        self.loops += 1
        body = self.block(depth + 1)
        (self.indices, self.items), self.loops = outer, self.loops - 1
        return f"{start}\n{body}"


class _Nests(_General):
    """Nests of counted loops with affine indices, of which many have independent steps."""

    def small(self):
        return self.rng.choice([*self.indices, *self.indices[-1:] * 2, "2"])

    def last(self):
        return ["2", *self.indices][-1]

    def index(self):
        return self.filled(
            {"{small}": 14, "{small} - 1": 2, "{small} + 1": 2, "7 - {small}": 1, "0": 1}
            | {
                "{small} - n": 0.5,
                "ids[{small}]": 0.3,
                "2 * {small} - 7": 0.3,
                "({small} + 5) % 8": 0.4,
            }
        )

    def atom(self):
        return self.filled(
            {"{A}[{index}]": 3, "{M}[{index}, {index}]": 3, "x": 1, "0.5": 0.5, "{small}": 0.3}
            | {"g[{index}, {index}]": 4, "g[{index}, :{small}].sum()": 0.5, "g[0, {index}] * x": 1}
        )

    def number(self):
        return self.filled(
            {"{atom}": 4, "{atom} + {number}": 3, "0.5 * {atom}": 1, "max({atom}, {atom})": 0.5}
            | {"(g[g > {atom}] * x).sum()": 0.15}
            | {"{atom} * g[1, {small}]": 1, "{M}[{index}, :{small}] @ a[:{small}].clip(0, 1)": 0.05}
        )

    def test(self):
        return self.filled({"{atom} > {atom}": 2, "{small} < {small}": 1, "{small} % 2": 1})

    def simple(self):
        return self.filled(
            {"{A}[{index}] = {number}": 3, "{A}[{index}] += {number}": 2, "s += {number}": 0.5}
            | {"if {test}:\n    a[{last}] = {number}\nelse:\n    a[{last}] = {atom}": 0.5}
            | {"{M}[{index}, {index}] = {number}": 4, "{M}[{index}, {index}] -= {number}": 4}
            | {"{M}[{index}] += g[{index}] * {atom}": 1, "{M}[1:-1, {index}] = {A}[2:] - {atom}": 1}
            | {"{M}[{index}, {small}:] *= 0.5": 1, "{M}[:{small}, {index}] -= {atom}": 0.7}
            | {"z = {number}; c[{index}] = z * 0.5": 1, "assert {atom} < 40": 0.2}
            | {"{M}[{index}, {index}] = sum(g[{small}, e] * {A}[e] for e in range({small}))": 1}
        )

    def block(self, depth):
        count = self.rng.choice([1, 1, 1, 2])
        return textwrap.indent("\n".join(self.statement(depth) for _ in range(count)), "    ")

    def statement(self, depth):
        kind = weighted(
            self.rng, {"simple": 2 * depth**2, "if": depth / 2, "for": max(3 - depth, 0)}
        )
        if kind == "for":
            self.names += 1
            return self.loop(depth, f"i{self.names}")
        if kind == "simple" or depth >= 4:
            return self.simple()
        otherwise = f"\nelse:\n{self.block(depth + 1)}" * (self.rng.random() < 0.5)
        return f"if {self.test()}:\n{self.block(depth + 1)}{otherwise}"

    def loop(self, depth, i):
        ends = {"1, 7": 6, "6, 0, -1": 1, "1, 7, 2": 0.5, "1, n": 0.5, "1, {small}": 1}
        head = self.filled(ends | {"{small} + 1, 7": 1.5, "{small}, 7": 0.5})
        self.indices.append(i)
        body = self.block(depth + 1)
        self.indices.pop()
        return f"for {i} in range({head}):\n{body}"


def generate_control(seed):
    """The source of `f(log, a, b, m, q, g, ids, n, x)`."""
    rng = random.Random(seed)
    maker = (_Nests if seed % 3 == 0 else _General)(rng)
    body = "\n".join(maker.statement(0) for _ in range(rng.choice([1, 2, 2, 3])))
    body = f"{_START}{body}\nreturn s, t, k, a, b, c, m, q"
    return f"{_HELPERS}def f(log, a, b, m, q, g, ids, n, x):\n{textwrap.indent(body, '    ')}\n"

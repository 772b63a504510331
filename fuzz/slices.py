"""Chains in which some slices have traced ends, so that sizes depend on data."""

import random

import numpy as np

from fuzz import plain
from fuzz.case import NAMES, Case, quietly
from fuzz.chains import MOVES, WORK, link
from fuzz.values import weighted

#: `@cut` and `@other` are slices of the axis `{axis}`, and `@window` is one that is 2 wide.
_STEPS = {
    "x[@cut]": 10,
    "x[@cut] * x[@other]": 2,
    "x[@window] + x[@front]": 2,
    "np.concatenate([x[@cut], x[@other]], {axis})": 1.5,
    "x * x[@cut].sum()": 2,
    "x - x[@cut].max({axis}, keepdims=True)": 1,
    "x[i, :j]": 1,
    "fr.at(x)[@cut].set(3)": 2,
    "fr.at(x)[@cut].add(x[@other])": 2,
    "fr.at(x)[@window].set(x[@front])": 2,
    "fr.fori_loop(0, 3, lambda n, y: fr.at(y)[n].add(y[:n].sum(0)), x)": 1,
    "fr.fori_loop(0, 2, lambda n, y: fr.at(y)[n : n + 2].add(x[n + 1 : n + 3]), x)": 1,
    "fr.fori_loop(0, j, lambda n, y: fr.at(y)[n:].add(x[n:]), x)": 1,
    "fr.cond(i < j, lambda y: y * y[@cut].sum(), lambda y: fr.at(y)[@other].set(0), x)": 1,
    "x + fr.vmap(lambda n: x[n:].sum())(np.stack([i, j])).sum()": 1,
}
_ENDINGS = {
    "[chain(a0)]": 2,
    "[chain(a0).sum()]": 1,
    "[fr.grad(lambda s: np.sum(chain(s) ** 2))(a0)]": 3,
    "[fr.vmap(lambda s: chain(s).sum(), -1)(np.stack([a0, a0 + 1], -1))]": 1,
}
_ENDS = "i", "j", "i", "j", "i + 1", "-j", "", "", "1", "-1"


def _step(rng, x):
    axis = rng.randrange(x.ndim)
    text = weighted(rng, _STEPS).format(axis=axis)

    def cut():
        return f"{rng.choice(_ENDS)}:{rng.choice(_ENDS)}:{rng.choice([1, 1, 1, 1, 2, -1, -2])}"

    parts = {"@cut": cut(), "@other": cut(), "@window": "i : i + 2", "@front": ":2"}
    for name, part in parts.items():
        text = text.replace(name, ":, " * axis + part)
    return text


def generate_slices(seed, symbolic_share=0.25):
    rng = random.Random(seed)
    shape = tuple(rng.choices([4, 7, 8, 12, 17], k=rng.choice([1, 2, 2, 3])))
    if rng.random() < 0.15:
        shape = rng.choice([(9001,), (96, 101)])
    kind, dtype = rng.choice(["int64", "int32"]), rng.choice(["float32", "float32", "float64"])
    arguments = {
        "a0": f"(np.arange({np.prod(shape)}, dtype=np.{dtype}) * 5 % 61).reshape({shape})",
        "i": f"np.{kind}({rng.choice([0, 1, 1, 2, 3, -3, 20])})",
        "j": f"np.{kind}({rng.choice([0, 1, 3, 3, 5, 5, -1, 20])})",
    }
    names = NAMES | {"fr": plain} | {name: eval(text, NAMES) for name, text in arguments.items()}
    x, lines, count = names["a0"], [], rng.randint(1, 4)
    while len(lines) < count:
        text = link(rng, x, MOVES | WORK) if lines and rng.random() < 0.5 else _step(rng, x)
        try:
            with quietly():
                moved = np.asarray(eval(text, names | {"x": x}))
        except (IndexError, MemoryError, ValueError, plain.NoMeaning):
            continue
        if 0 < moved.ndim < 5 and moved.size < 200_000 and (moved.size or rng.random() < 0.2):
            x = moved
            lines.append(f"    x = {text}")
    ending = weighted(rng, _ENDINGS)
    body = "\n".join(["def chain(x):", *lines, "    return x", f"return {ending}"])
    size, is_ragged = rng.choice(shape), ending == "[chain(a0)]"  # which no bundle takes
    is_symbolic = rng.random() < symbolic_share and not is_ragged
    symbolic = (size, (1, None), size + 5) if is_symbolic else None
    return Case(seed, arguments, body, symbolic, donates=not symbolic and rng.random() < 0.2)

"""Programs that take one array through a short chain of cheap steps, and their transposes.

IREE merges neighbouring moves, and other programs seldom hold three with nothing between them.
"""

import random

import numpy as np

from fuzz import plain
from fuzz.case import NAMES, Case
from fuzz.values import weighted

#: `{part}`, `{element}` and `{rows}` index the axis `{axis}`.
MOVES = {
    "x[{part}]": 8,
    "x[{part}, {slice}]": 3,
    "x[{element}]": 2,
    "x[{rows}]": 1.5,
    "x[..., None]": 0.5,
    "x[None]": 0.5,
    "x.T": 2,
    "np.swapaxes(x, 0, {axis})": 1,
    "x.reshape(-1)": 1.5,
    "x.reshape(x.shape[::-1])": 1,
    "np.broadcast_to(x, (2, *x.shape))": 1,
    "np.repeat(x, 2, {axis})": 0.5,
    "np.roll(x, {small} - 1, {axis})": 1,
    "np.pad(x, ({small}, {small}))": 2,
    "fr.nn.pad(x, 0, [({small} - 1, {small}, {small})] * x.ndim)": 2,
    "np.concatenate([x, x[{part}]], {axis})": 1.5,
    "np.concatenate([np.zeros_like(x), x], {axis})": 1,
    "np.stack([x, -x], {axis})": 1,
    "fr.at(x)[{part}].set(0)": 1,
    "fr.at(x)[{part}].add(x[{part}] * 2)": 1,
    "fr.at(np.zeros_like(x))[{part}].set(x[{part}])": 1.5,
    "fr.at(np.zeros_like(x))[{rows}].add(x[{rows}])": 0.5,
    "np.diff(x, axis={axis})": 0.5,
    "x.sum({axis})": 1,
    # Their transposes vanish or fuse, and leave moves side by side that the trace kept apart.
    "x + 1": 3,
    "x * 2": 2,
    "np.where(x > 9, x, 0)": 1.5,
}
#: Half of the chains have these between their moves.
WORK = {
    "x @ np.ones_like(x, shape=(x.shape[-1], 3))": 1,
    "x[..., :2, :] @ x.mT": 1,
    "np.einsum('...i,...i->...', x, x)": 1,
    "x[..., None] * x[..., None, :2]": 1,
    "x * x": 1,
    "x - x.sum({axis}, keepdims=True)": 1.5,
    "x * x.sum()": 0.5,
    "x.max({axis}, keepdims=True)": 1,
    "np.maximum(x, x[::-1])": 1,
    "np.ones_like(x).sum({axis}, keepdims=True) * x": 0.5,
    "np.cumsum(x, {axis})": 0.5,
    "np.tril(np.atleast_2d(x))": 1,
    "np.diagonal(x)": 0.5,
    "x * np.arange(x.shape[-1], dtype=x.dtype, like=x)": 1,
    "x * (x > 9)": 1,
    "x.astype(np.float64)": 1,
    "np.take(x, (x.ravel()[:3] > 9) * 1, {axis})": 1,
    "fr.at(x)[(x.ravel()[0] > 9) * 1].set(x[-1])": 1,
    "fr.cond(x.sum() > 9, lambda y: y[::-1], lambda y: y, x)": 1,
    "fr.cond(x.max() > 9, lambda y: fr.at(y)[{part}].set(1), np.zeros_like, x)": 1,
    "fr.scan(lambda total, row: (total + row, total), x[0], x[:20])[1]": 1,
    "fr.fori_loop(0, 2, lambda i, y: fr.at(y)[i].add(x[0]), x)": 1,
}
_ENDINGS = {
    "[chain(a0)]": 2,
    "[*fr.vjp(chain, a0)[1](chain(a1))]": 3,
    "[fr.grad(lambda s: np.sum(chain(s) ** 2))(a0)]": 2,
    "[*fr.vmap(lambda s: fr.vjp(chain, s)[1](chain(s)), -1)(np.stack([a0, a1], -1))]": 1,
}


def link(rng, x, links):
    axis = rng.randrange(x.ndim)
    before = ":, " * axis

    def any_slice():
        start, stop = rng.choice(["", "", 1, 2]), rng.choice(["", "", -1])
        step = rng.choice([1, 1, 2, 2, 3, -1, -2])
        return f"{start}:{stop}:{step}" if step > 0 else f"{stop}:{start}:{step}"

    text = weighted(rng, links)
    while "{small}" in text:
        text = text.replace("{small}", str(rng.randrange(3)), 1)
    return text.format(
        axis=axis,
        slice=any_slice(),
        part=before + any_slice(),
        element=before + rng.choice(["0", "1", "-1"]),
        rows=before + "np.array([1, 0, 1])",
    )


def generate_chain(seed, symbolic_share=0.3):
    rng = random.Random(seed)
    shape = tuple(rng.choices([3, 7, 8, 12, 17], k=rng.choice([1, 2, 2, 3])))
    if rng.random() < 0.25:  # too large for a kernel's stack
        shape = rng.choice([(9001,), (96, 101), (7, 40, 33)])
    x, lines, count = np.zeros(shape), [], rng.randint(2, 5)
    links = rng.choice([MOVES, MOVES | {text: 2 * weight for text, weight in WORK.items()}])
    while len(lines) < count:
        text = link(rng, x, links)
        try:
            moved = np.asarray(eval(text, NAMES | {"x": x, "fr": plain}))
        except (IndexError, MemoryError, ValueError):
            continue
        if 0 < moved.ndim < 5 and 0 < moved.size < 200_000:
            x = moved
            lines.append(f"    x = {text}")
    body = "\n".join(["def chain(x):", *lines, "    return x", f"return {weighted(rng, _ENDINGS)}"])
    dtype = rng.choice(["float32", "float32", "float64"])
    arguments = {
        name: f"(np.arange({np.prod(shape)}, dtype=np.{dtype}) * {factor} % 61).reshape({shape})"
        for name, factor in (("a0", 5), ("a1", 7))
    }
    size = rng.choice(shape)
    is_symbolic = rng.random() < symbolic_share
    symbolic = (size, (rng.choice([0, 1, size]), None), size + 5) if is_symbolic else None
    return Case(seed, arguments, body, symbolic, donates=not symbolic and rng.random() < 0.2)

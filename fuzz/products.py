"""Products that are large enough for a kernel of their own, with views and work round them."""

import random

from fuzz.case import Case
from fuzz.values import weighted

_OPERANDS = {
    **{"{x}": 10, "{x}.T": 5, "{x}[::-1]": 1, "{x}[:, ::-1]": 1, "({x} * 2 - 1)": 2},
    **{
        "{x}.astype(ml_dtypes.bfloat16).astype(a0.dtype)": 1,
        "{x}.astype(np.int8).astype(a0.dtype).T": 1,
    },
    **{"np.broadcast_to({x}[0], a0.shape)": 0.5, "({x} * a1[0])": 1, "({x} > 0)": 0.5},
}
#: `{y}` and `{z}` are products, or what has been made of them.
_WORK = {
    **{"{y} + a2[0]": 3, "np.maximum({y}, 0)": 3, "{y} * {z}": 3, "{y} + a2": 3, "{y} - a2.T": 1},
    **{"{y} + {y}.T": 1, "{y} - {y}[::-1]": 1, "{y}.T": 2, "{y}[:, ::-1]": 1, "{y} * a2[:, :1]": 1},
    **{"np.where({y} > {z}, {y}, a0)": 1, "{y} - {y}.max(1, keepdims=True)": 1, "{y} + {y}[0]": 1},
    **{
        "{y}.reshape(-1, 4, 2).swapaxes(1, 2).reshape(a0.shape)": 1,
        "np.roll({y}, 1, 0) + {z}": 0.5,
    },
    "(({y}.T + 1).reshape(-1, 4) * 2).reshape(a0.shape)": 1,
    **{"{y}.astype(np.int32).astype(a0.dtype)": 1, "fr.at({y})[1].set({z}[0])": 0.5},
    **{
        "np.clip({y}, -2, 2) @ a1": 2,
        "a1.T @ np.sign({y})": 1,
        "{y}.ravel()[::-1].reshape(a0.shape)": 0.5,
    },
}


def generate_products(seed, symbolic_share=0.3):
    """Its values are small whole numbers, so every order of a sum gives the same."""
    rng = random.Random(seed)
    size, dtype = rng.choice([44, 48, 52, 64, 100]), rng.choice(["float32", "float32", "float64"])
    arguments = {
        f"a{n}": f"np.{dtype}(np.random.default_rng({3 * seed + n}).integers(-2, 3, {size, size}))"
        for n in range(3)
    }
    left, right = (weighted(rng, _OPERANDS).format(x=f"a{rng.randrange(3)}") for _ in range(2))
    other = weighted(rng, _OPERANDS).format(x="a2")
    lines = [
        f"v0 = {left}",
        f"v1 = v0 @ ({right} + 0 * a0[0, 0])" if ">" in left else f"v1 = v0 @ {right}",
    ]
    lines += [f"v2 = v0 @ ({other} + 0 * a0)" if ">" in left else f"v2 = v0 @ {other}"] * (
        rng.random() < 0.4
    )
    for _ in range(rng.randint(1, 4)):
        y, z = (
            f"v{rng.choice([len(lines) - 1] * odds + [*range(1, len(lines))])}" for odds in (6, 0)
        )
        lines.append(f"v{len(lines)} = {weighted(rng, _WORK).format(y=y, z=z)}")
    results = {f"v{len(lines) - 1}", *[f"v{rng.randrange(1, len(lines))}"] * (rng.random() < 0.3)}
    body = "\n".join([*lines, f"return [{', '.join(sorted(results))}]"])
    is_symbolic = rng.random() < symbolic_share and "4, 2" not in body
    symbolic = (size, (2, None), size + 5) if is_symbolic else None
    return Case(seed, arguments, body, symbolic, donates=not symbolic and rng.random() < 0.3)

"""Random nests of constructs and transforms, written once for Ferrule and for plain Python."""

from types import SimpleNamespace

import numpy as np

import ferrule as fr
from support import python_scan, python_vmap

STEP = np.longdouble(1e-4)


def python_while(cond, body, carry):
    while cond(carry):
        carry = body(carry)
    return carry


def python_jvp(f, primals, tangents):
    def at(sign):
        return f(*(x + sign * STEP * t for x, t in zip(primals, tangents, strict=True)))

    return f(*primals), (at(1) - at(-1)) / (2 * STEP)


PYTHON = SimpleNamespace(
    scan=python_scan,
    vmap=python_vmap,
    while_loop=python_while,
    iterate=lambda f, init, until, max_steps: python_while(lambda c: not until(c), f, init),
    fori_loop=lambda low, high, body, init: python_while(
        lambda s: s[0] < high, lambda s: (s[0] + 1, body(*s)), (low, init)
    )[1],
    cond=lambda pred, yes, no, x: (yes if pred else no)(x),
    switch=lambda index, branches, x: branches[index](x),
    jvp=python_jvp,
    grad=lambda f: lambda x: np.array([python_jvp(f, [x], [unit])[1] for unit in np.eye(len(x))]),
    remat=lambda f: f,
    jit=lambda f: f,
    custom_jvp=lambda rule: lambda *args: rule(*args)[0],
    custom_vjp=lambda rule: lambda *args: rule(*args)[0],
)


def steps_for(x):
    """0, 1 or 2, depending on data."""
    return (x[0] > 0).astype(np.int64) + (x[1] > 0.3)


def with_jvp_rule(lib, f, x, w):
    def rule(x, w):
        return f(x, w), lambda dx, dw: lib.jvp(f, (x, w), (dx, dw))[1]

    return lib.custom_jvp(rule)(x, w)


def with_vjp_rule(lib, f, x, w):
    return lib.custom_vjp(lambda x, w: lib.vjp(f, x, w) if lib is fr else (f(x, w), None))(x, w)


def counted(f, w):
    return lambda state: (state[0] + 1, f(state[1], w))


#: Each makes a function of two vectors from an inner one.
CONSTRUCTS = {
    "scan": lambda lib, f, x, w: lib.scan(lambda c, row: (f(c, row), c), x, np.stack([w, x]))[0],
    "while_loop": lambda lib, f, x, w: lib.while_loop(
        lambda s: s[0] < steps_for(x), counted(f, w), (0, x)
    )[1],
    "iterate": lambda lib, f, x, w: lib.iterate(
        counted(f, w), (0, x), until=lambda s: s[0] > steps_for(w), max_steps=9
    )[1],
    "fori_loop": lambda lib, f, x, w: lib.fori_loop(
        1, 1 + steps_for(-x), lambda i, c: f(c, w / i), x
    ),
    "cond": lambda lib, f, x, w: lib.cond(
        x[2] > 0, lambda y: np.log(y[2] + 0.2) / 9 + f(y, w), lambda y: f(w, y), x
    ),
    "switch": lambda lib, f, x, w: lib.switch(
        steps_for(w), [np.cos, lambda y: f(y, w), lambda y: f(w, w)], x
    ),
    "remat": lambda lib, f, x, w: lib.remat(lambda y: f(y, w))(x),
    "jit": lambda lib, f, x, w: lib.jit(lambda y: f(y, w))(x),
    "vmap": lambda lib, f, x, w: lib.vmap(lambda y: f(y, w))(np.stack([x, -x, w])).mean(0),
    "jvp": lambda lib, f, x, w: lib.jvp(f, (x, w), (w, x))[1] / 2,
    "grad": lambda lib, f, x, w: lib.grad(lambda y: (f(y, w) * w).sum())(x),
    "custom_jvp": with_jvp_rule,
    "custom_vjp": with_vjp_rule,
}


def innermost(x, w):
    return np.tanh(x * w[::-1] + 0.3 * (x @ w)) + 0.1


def random_nest(seed, depth=3):
    """The names of the constructs, outermost first, the function for a library, and arguments."""
    rng = np.random.default_rng(seed)
    names = list(rng.choice(list(CONSTRUCTS), depth))
    while "custom_vjp" in names and {"jvp", "custom_jvp"} & set(
        names[: -names[::-1].index("custom_vjp") - 1]
    ):
        names = list(rng.choice(list(CONSTRUCTS), depth))  # it refuses plain forward mode

    def function_for(lib):
        function = innermost
        for name in reversed(names):
            function = lambda x, w, name=name, inner=function: CONSTRUCTS[name](lib, inner, x, w)
        return function

    return " of ".join(names), function_for, tuple(rng.standard_normal((2, 3)))

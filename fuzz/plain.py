"""What Ferrule's loops and transforms mean, in plain Python. It stands in for `fr` under NumPy."""

import numpy as np

import ferrule as fr
from ferrule import nesting
from fuzz.case import read_only

# NumPy has none of these. On plain arrays they run apart from the program's own trace.
at, nn, numpy, random, Spec = fr.at, fr.nn, fr.numpy, fr.random, fr.Spec


class NoMeaning(Exception):
    """Python's own loop has no step to tell the types of its results, or would take minutes."""


def _each(function, *nests):
    leaves = (nesting.flatten(nest)[0] for nest in nests)
    return nesting.flatten(nests[0])[1].unflatten(map(function, *leaves))


def _call(function, *args):
    """Nothing that passes in or out is shared, or can be written inside."""
    return _each(lambda y: np.array(y)[()], function(*_each(read_only, args)))


def _stacked(rows):
    if not rows:
        raise NoMeaning
    return _each(lambda *leaves: np.stack(leaves), *rows)


def scan(f, init, xs=None, length=None, reverse=False):
    carry, rows, step = init, [], -1 if reverse else 1
    for index in range(len(xs) if length is None else length)[::step]:
        carry, row = _call(f, carry, None if xs is None else xs[index])
        rows.append(row)
    return carry, _stacked(rows[::step])


def while_loop(cond, body, init):
    carry = _call(lambda x: x, init)
    while cond(carry):
        carry = _call(body, carry)
    return carry


def fori_loop(lower, upper, body, init):
    def step(state):
        return state[0] + 1, body(int(state[0]), state[1])

    return while_loop(lambda state: state[0] < upper, step, (np.int64(lower), init))[1]


def iterate(f, init, *, until, max_steps):
    def step(state):
        check(state[0] < max_steps, "too many steps")
        return state[0] + 1, f(state[1])

    return while_loop(lambda state: not until(state[1]), step, (0, init))[1]


def switch(index, branches, *operands):
    if index < 0:
        raise IndexError(index)
    return _call(branches[index], *operands)


def cond(pred, true_fn, false_fn, *operands):
    return _call(true_fn if pred else false_fn, *operands)


def vmap(f, in_axes=0, out_axes=0):
    def mapped(*args):
        if args[0].shape[in_axes] > 5000:
            raise NoMeaning
        elements = zip(*(np.moveaxis(x, in_axes, 0) for x in args), strict=True)
        rows = _stacked([_call(f, *each) for each in elements])
        return np.moveaxis(rows, 0, out_axes)

    return mapped


def remat(f):
    return lambda *args: _call(f, *args)


jit = remat


def custom_jvp(rule):
    return lambda *args: _call(lambda *inputs: rule(*inputs)[0], *args)


custom_vjp = custom_jvp


def callback(fn, result_specs, *args):
    return _call(fn, *args)


def detach(x):
    return np.array(x)[()]


def check(pred, message):
    if not np.all(pred):
        raise fr.CheckError(message)


class Total:
    def add(self, x):
        self.sum = self.sum + x

    def collect(self, f, *args, zero):
        self.sum = zero
        return _call(f, *args), self.sum


# These give only the type of a derivative, which is all that the generator needs.


def jvp(f, primals, tangents):
    return _call(f, *primals), _call(f, *primals)


def vjp(f, x):
    return _call(f, x), lambda cotangent: (detach(x),)


def grad(f):
    return lambda x: vjp(f, x)[1](None)[0]


def jacfwd(f):
    return lambda x: np.multiply.outer(_call(f, x), x).astype(_call(f, x).dtype)


def jacrev(f):
    return lambda x: jacfwd(f)(x).astype(x.dtype)

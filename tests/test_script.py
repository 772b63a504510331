"""`script` gives what plain Python gives, and keeps Python's loops and branches."""

import cmath
import dataclasses
import functools
import itertools
import math

import numpy
import pytest
import scipy.special

import ferrule as fr
import ferrule.numpy as np
from support import (
    assert_same,
    assert_target_matches_interpreter,
    central_difference,
    normal,
    operations,
)

X, A = normal(7, dtype=numpy.float64), normal(7, 7, dtype=numpy.float64)
TABLE = numpy.arange(7.0)
#: Each has the count of loops that its program must have, and its arguments.
CASES = {}


def case(loops, *args):
    def register(function):
        CASES[function.__name__] = function, loops, args or (X,)
        return function

    return register


@case(1, A + 9 * numpy.eye(7), X)
def solve_lower(a, b):
    x = np.zeros_like(b)
    for i in range(len(b)):
        x[i] = (b[i] - a[i, :i] @ x[:i]) / a[i, i]
    return x


@case(4, X, numpy.int64(5), numpy.int32(-2))
def ranges(x, n, step):
    total = 0
    for i in range(n):
        total += x[i]
    for i in range(6, 0, -2):
        total = total * 0.5 + x[i]
    for i in range(n, -1, step):
        total -= x[i] * i
    for i in range(n, 3):  # noqa: B007
        total += 100
    return total, i


@case(5, A, X)
def rows_and_their_kin(a, x):
    a, total = a.copy(), 0.0
    for row in a:
        row /= np.abs(row).max()
    for i, (row, weight) in enumerate(zip(a, x[:5], strict=False), start=1):
        total += i * weight * row[i]
    for value in reversed(x):
        total = total / 2 + value
    for i, j in np.ndindex(3, 2):
        a[i, j] += total
    for i, value in itertools.product(range(2), TABLE):
        total += value * x[i] * TABLE[i]
    return a, total


@case(1, numpy.int64(27))
def collatz(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


@case(1)
def newton(x):
    y = np.abs(x) + 1
    while True:
        step = (y * y - np.abs(x)) / (2 * y)
        y -= step
        if np.abs(step).max() < 1e-12:
            return y


@case(1)
def three_ways(x):
    y = np.zeros(7)
    for i in range(7):
        if x[i] > 0.5:
            y[i] = 1
        elif x[i] < -0.5 or not (i < 6 and x[i + 1] > 0):
            y[i] = -1
        else:
            continue
        y[i] *= x[i] if 0 < i <= 3 else 2
    return y


@case(2, A)
def search_with_else(a):
    found = -1
    for i in range(7):
        for j in range(7):
            if a[i, j] > 1:
                break
        else:
            continue
        found = 7 * i + j
        break
    return found


@case(2, A)
def return_from_two_loops(a):
    for i in range(7):
        for j in range(i):
            if a[i, j] * a[j, i] > 0.3:
                return i, a[j]
    return -1, a[0]


def _relax(u, i):
    if u[i] > u[i - 1]:
        u[i] = (u[i] + u[i - 1]) / 2


@case(1)
def writes_of_a_helper_through_a_view(x):
    x = x.copy()
    inner, backwards = x[1:], x[::-1]
    for i in range(1, 6):
        _relax(inner, i)
        backwards[0] += x[i]
    return x, inner


@case(1)
def swapped_buffers(x):
    old, new = x.copy(), np.zeros_like(x)
    for _ in range(5):
        new[1:-1] = old[2:] + old[:-2]
        old, new = new, old
    return old, new


@case(3, X.astype(numpy.float32), numpy.arange(5, dtype=numpy.uint8), A)
def numbers_that_become_arrays(x, counts, a):
    total, count, vector = 0, 0, 0
    for value in x:
        total += value
    for value in counts:
        count += value
    for row in a:
        vector = vector * np.sum(vector) + row
    return total, count, vector


@case(1)
def starts_from_none(x):
    previous, total = None, 0.0
    for value in x:
        if previous is not None:
            total += abs(value - previous)
        previous = value
    return total


@case(1, numpy.array([4, 2, 7, 2]))
def least_integer(values):
    best, where = math.inf, -1
    for i, value in enumerate(values):
        if value < best:
            best, where = value, i
    return float(best), where


@case(1)
def builtin_functions(x):
    y = np.zeros(7)
    for i in range(7):
        y[i] = min(x[i], 0.3, x[0]) + max(0, int(3 * x[i])) + abs(float(i) - 2) + round(x[i])
        y[i] += max(x) - min(x[: i + 1]) + bool(i) + np.float32(i) + divmod(i, 3)[1] + (i in (2, 5))
    return y


@case(2)  # one is that of gcd
def math_functions(x):
    y = np.zeros(7)
    for i, v in enumerate(x):
        y[i] = math.sqrt(abs(v)) + math.exp(v) * math.sin(v) + math.log(i + 2, 3) + math.floor(v)
        y[i] += (
            math.atan2(v, 2)
            + math.hypot(v, i)
            + math.erf(v)
            + math.lgamma(i + 0.5)
            + math.gcd(i, 6)
        )
        y[i] += math.isnan(v) + math.pow(2, v) + math.isqrt(9 * i) + cmath.exp(complex(0, v)).real
        y[i] += scipy.special.expit(v) + math.dist((v, 1), x[:2]) + math.nextafter(v, 0)
    return y


@case(5, A, X)
def generators(a, x):
    y = np.zeros(7)
    for i in range(7):
        y[i] = sum(a[i, j] * x[j] for j in range(i) if j != 2)
        y[i] += max(v - x[i] for v in a[i, : i + 1]) + any(v > 1 for v in a[i])
    return y, all(p > q for p, q in zip(x, a[0], strict=True))


@dataclasses.dataclass
class _Point:
    place: object
    speed: object


@case(1)
def nests_as_variables(x):
    point, table = _Point(x, 0 * x), {"steps": 0}
    for _ in range(4):
        parts = [point.speed]
        parts.append(-point.place)
        point = _Point(point.place + 0.1 * parts[0], parts[0] + 0.1 * parts[1])
        table = {"steps": table["steps"] + 1}
    return point.place, table["steps"]


class _Base:
    def force(self, x):
        return -x if x > 0 else -2 * x


class _Spring(_Base):
    def __init__(self, x):
        self.x, self.__rate = x.copy(), 0.1

    @property
    def rate(self):
        return self.__rate if self.x[0] > 0 else 2 * self.__rate

    def force(self, x):
        return super().force(x) + 1

    def __call__(self, i):
        self.x += self.rate * self.force(self.x[i])


@case(1)
def methods(x):
    spring = _Spring(x)
    for i in range(7):
        spring(i)
    return spring.x


@case(1)
def closures(x):
    total = 0.0

    def add(value, scale=2):
        nonlocal total
        if value > 0:
            total += scale * value

    third = functools.partial(lambda scale, v: v / scale if v > 0 else 0.0, 3)
    for value in x:
        add(value - third(value))
    return total


@case(1)
def transforms_inside(x):
    def energy(v):
        return v * v if v > 0 else v**4

    for _ in range(3):
        x = x - 0.1 * fr.vmap(fr.grad(energy))(x) if fr.numpy.ndim(x) else x
    return x


@case(1)
def masks_inside(x):
    x = x.copy()
    for i in range(3):
        large = x > -0.2 * i
        if len(x[large]) > 1:
            x[large] -= x[large].mean()
    return x


@case(0)
def plain_numbers_stay_plain(x):
    size = 1
    while size < len(x):
        size *= 2
    return np.concatenate([x, np.zeros(size - len(x))])


@case(1)
def a_counter_sizes_an_array_afterwards(x):
    count = 0
    for _ in range(3):
        x, count = x * 2, count + 2
    return x[0] * np.ones(count)


@case(0)
def layers_by_index(x):
    layers, names = [np.tanh, np.sin, np.abs], {"w0": 1.0, "w1": 3.0}
    for i in range(3):
        x = layers[i](x)
    for i in range(3):
        x = x * names.get(f"w{i}", 2.0)
    return x


@case(0)
def appends_and_stops(x):
    rows = []
    for i in range(4):
        rows.append(x * i)
    total = x[0]
    for row in rows:
        if row[1] ** 2 > 0.5:
            break
        total += row[2]
    return np.stack(rows), total


@case(0)
def folds_of_python_containers(x):
    named, places = {"a": x[0], "b": x[1], "c": 0.25}, [0, 1, 2]
    largest = max(abs(each) for each in named.values()), min(named.values()), max(map(abs, x))
    found = any(x[i] > 0 for i in places), all([x[i] < 1 for i in places if i])  # noqa: C419
    return largest, found, max(len(name) * i for name, i in zip(named, places, strict=True))


@case(0)
def extremes_by_a_key(x):
    place, word = max(range(len(x)), key=lambda i: abs(x[i])), min("bb", "a", key=len)
    return place, min(x[0], x[1], -x[0], key=abs), max([], default=x[0]), len(word)


@case(2)
def extremes_with_a_default(x):
    return max((v for v in x if v > 0), default=-1.0), min((v for v in x if v > 99), default=x[0])


@case(0)
def handles_an_exception(x):
    total = 0
    for i in range(9):
        try:
            total += x[i]
        except IndexError:
            total += 1
    return total


@case(0)
def a_length_that_grows(x):
    for _ in range(4):
        x = np.concatenate([x, x[:1]])
    return x


def expected_of(name):
    function, _, args = CASES[name]
    if name == "transforms_inside":
        return functools.reduce(
            lambda x, _: x - 0.1 * numpy.where(x > 0, 2 * x, 4 * x**3), range(3), X
        )
    return function(*args)


@pytest.mark.parametrize("name", CASES)
def test_it_gives_what_python_gives_with_a_loop_for_each_loop(name):
    function, loops, args = CASES[name]
    program = fr.program(fr.script(function), *args)
    assert_same(program(*args), expected_of(name))
    assert sum(each in ("scan", "while") for each in operations(program)) == loops
    if "running" not in " ".join(operations(program)):  # which is a loop in the text too
        assert str(fr.lower(fr.script(function), *args)).count("stablehlo.while") == loops


def test_compiled(target):
    calls = {name: (fr.script(function), args) for name, (function, _, args) in CASES.items()}
    quick = "solve_lower", "three_ways", "search_with_else", "swapped_buffers", "collatz"
    assert_target_matches_interpreter(
        calls if target == "cpu" else {x: calls[x] for x in quick}, target
    )


@pytest.mark.parametrize(
    "name",
    [
        "solve_lower",
        "newton",
        "three_ways",
        "writes_of_a_helper_through_a_view",
        "methods",
        "masks_inside",
    ],
)
def test_derivatives_and_vmap(name):
    function, _, args = CASES[name]

    def loss(*args):
        return np.sum(fr.tree.leaves(fr.script(function)(*args))[0] ** 2)

    directions = tuple(normal(*x.shape, dtype=numpy.float64, seed=1) for x in args)
    gradients = fr.grad(loss, tuple(range(len(args))))(*args)
    slope = sum(numpy.sum(g * d) for g, d in zip(gradients, directions, strict=True))
    assert slope == pytest.approx(central_difference(loss, args, directions), rel=1e-6)
    batch = [numpy.stack([x, 0.5 - x]) for x in args]
    assert_same(
        fr.vmap(loss)(*batch), numpy.array([loss(*each) for each in zip(*batch, strict=True)])
    )


def test_a_symbolic_length_through_its_text_and_a_bundle(tmp_path):
    n, scripted = fr.Dim("n", max=64), fr.script(solve_lower)
    specs = fr.Spec((n, n), "float64"), fr.Spec((n,), "float64")
    assert "check" not in operations(fr.program(scripted, *specs))
    read = fr.from_stablehlo(fr.lower(scripted, *specs))
    fr.export(scripted, *specs, path=tmp_path / "solve", targets=[fr.Target("cpu").arch])
    for size in 1, 7:
        args = A[:size, :size] + 9 * numpy.eye(size), X[:size]
        assert_same(read(*args), solve_lower(*args))
        assert_same(fr.load(tmp_path / "solve").main(*args), solve_lower(*args))


def test_an_index_that_the_range_or_a_test_proves_has_no_check():
    def proved(a, x):
        total, k = 0.0, 0
        for i in range(7):
            for j in range(i + 1):
                total += a[i - j, j - 1] + (x[i + 1] if i < 6 else x[(i + j) % 7])
        while k < 7 and total < 50:
            total += x[k]
            k += 2
        return total

    def not_proved(x):
        return sum(x[i + 1] for i in range(7))

    assert "check" not in operations(fr.program(fr.script(proved), A, X))
    with pytest.raises(IndexError, match=r"x\[i \+ 1\]"):
        fr.program(fr.script(not_proved), X)(X)

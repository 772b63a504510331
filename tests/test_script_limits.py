"""Where `script` meets Python: side effects, errors, sources and pickles."""

import importlib.util
import linecache
import math
import pickle
import statistics
import subprocess
import sys
import traceback

import numpy
import pytest

import ferrule as fr
import ferrule.numpy as np
from ferrule.errors import ReadOnlyError, TraceError
from support import alone, assert_same, normal, operations

X, N = normal(5, dtype=numpy.float64), numpy.int64(3)
CALLS = 0


def run(function, *args):
    return fr.program(fr.script(function), *args)(*args)


def test_outside_a_trace_it_is_plain_python():
    def double(x):
        for i in range(len(x)):
            x[i] *= 2

    fr.script(double)(x := X.copy())
    assert_same(x, 2 * X)


def _count():
    global CALLS
    CALLS += 1


class _Counter:
    count = 0

    @property
    def next(self):
        self.count += 1
        return self.count


EFFECTS = {
    "print": lambda state: print("step"),
    "append": lambda state: state["list"].append(1),
    "an item": lambda state: state.__setitem__("n", state["n"] + 1),
    "a global": lambda state: _count(),
    "a property": lambda state: state["counter"].next,
    "a draw": lambda state: state["rng"].normal(),
    "an iterator": lambda state: next(state["iterator"]),
    "out=": lambda state: numpy.add(state["plain"], 1, out=state["plain"]),
    "a method of an array": lambda state: state["plain"].fill(state["plain"][0] + 1),
    "ufunc.at": lambda state: numpy.add.at(state["plain"], [0], 1),
    "map": lambda state: list(map(state["list"].append, [1])),
}


@pytest.mark.parametrize("name", EFFECTS)
def test_a_side_effect_happens_as_often_as_in_python(name, capsys):
    def seen_after(run):
        def f(x):
            state = {"list": [], "n": 0, "counter": _Counter(), "plain": numpy.zeros(2)}
            state |= {"rng": numpy.random.default_rng(0), "iterator": iter(range(99))}
            for i in range(3):
                for _ in range(2):
                    x = x + i
                    EFFECTS[name](state)
            counts = len(state["list"]), state["n"], state["counter"].count, state["plain"][0]
            return x, *counts, next(state["iterator"]), state["rng"].normal()

        before = CALLS
        return list(map(numpy.asarray, run(f))), CALLS - before, capsys.readouterr().out

    found, expected = seen_after(lambda f: run(f, X)), seen_after(lambda f: f(X))
    assert_same(found[0], expected[0])
    assert found[1:] == expected[1:]


def test_a_variable_of_an_outer_function_is_a_side_effect():
    steps = 0

    def f(x):
        nonlocal steps
        for _ in range(4):
            x, steps = x * 2, steps + 1
        return x

    assert_same(run(f, X), 16 * X)
    assert type(steps) is int
    assert steps == 4


def test_a_side_effect_that_depends_on_data_raises_before_it_happens():
    rows = []

    def in_a_loop(x, n):
        for i in range(n):
            rows.append(x[i])

    def in_a_branch(x):
        for i in range(5):
            if x[i] > 0:
                rows.append(i)

    with pytest.raises(TraceError, match=r"(?s)changes a list.*rows.append\(x\[i\]\).*unrolled"):
        run(in_a_loop, X, N)
    with pytest.raises(TraceError, match=r"(?s)changes a list.*rows.append\(i\)"):
        run(in_a_branch, X)
    assert not rows


def test_an_unrolled_loop_with_a_traced_break_ends_with_its_range():
    def total(x, limit):
        found = x[0]
        for i in range(3):
            found = found + float(f"{i}")
            if found > limit:
                break
        return found

    program = fr.program(fr.script(total), X, 0.0)
    assert operations(program).count("add") == 3
    for limit in -9.0, X[0] + 0.5, 9.0:
        assert_same(program(X, limit), total(X, limit))


def test_a_long_loop_that_is_unrolled_says_why():
    def f(x):
        rows = []
        for _ in range(2000):
            x = x * 0.5 + 1
            rows.append(x)
        return rows[-1]

    with pytest.warns(UserWarning, match=r"could not keep it as a loop: this line changes a list"):
        fr.program(fr.script(f), X)


def test_without_script_the_errors_name_it():
    with pytest.raises(TraceError, match=r"fr\.script"):
        fr.program(lambda x: x if x[0] > 0 else -x, X)
    with pytest.raises(TraceError, match="does not rewrite"):
        run(lambda x: sorted([x[0], x[1]]), X)


class _Diverged(ArithmeticError):
    pass


def _guarded(x):
    for value in x:
        assert value < 10, f"too large: {value:.1f}"
        if value < -10:
            raise _Diverged("too small")
        if value == 7:
            raise KeyError
    return math.sqrt(x[0] + 5)


@pytest.mark.parametrize("how", ["interpreted", "compiled", "from a bundle"])
def test_assert_and_raise_are_checks_of_their_own_classes(how, tmp_path):
    f = fr.program(fr.script(_guarded), X) if how == "interpreted" else fr.jit(fr.script(_guarded))
    if how == "from a bundle":
        fr.export(fr.script(_guarded), X, path=tmp_path / "f", targets=alone("cpu"))
        f = fr.load(tmp_path / "f").main
    assert float(f(X)) == _guarded(X)
    for value, kind, text in (
        (11, AssertionError, "too large"),
        (-11, ArithmeticError, "_Diverged: too small"),
        (7, KeyError, "KeyError"),
    ):
        with pytest.raises(kind, match=text) as caught:
            f(numpy.full(5, float(value)))
        assert isinstance(caught.value, fr.CheckError)
        assert isinstance(pickle.loads(pickle.dumps(caught.value)), kind)
    with pytest.raises(ValueError, match=r"math\.sqrt has a domain error"):
        f(numpy.full(5, -6.0))


def test_a_variable_that_one_path_lacks_raises_only_on_that_path():
    def last_positive(x):
        for value in x:
            if value > 0:
                found = value
        return found

    assert run(last_positive, numpy.array([1.0, 2, -1])) == 2
    with pytest.raises(UnboundLocalError, match="`found` is not assigned"):
        run(last_positive, -numpy.ones(3))


def test_an_error_in_a_branch_is_raised_only_if_that_is_taken():
    def f(x):
        return x[9] if x[0] > 0 else x[1]

    assert run(f, -np.abs(X)) == -abs(X[1])
    with pytest.raises(IndexError, match=r"x\[9\]"):
        run(f, np.abs(X))


def _two_shapes(x):
    y = x if x[0] > 0 else x[1:]
    return y.sum()


def _writes_its_argument(x):
    y = x.copy()
    for _ in range(N + x.size - 5):
        y[0], x, y = 1, y, x
    return y


def _may_be_one_array(x):
    y, z = x.copy(), x.copy()
    chosen = y if x[0] > 0 else z
    chosen[0] = 1
    return y


def _may_be_one_list(x):
    first, second = [x], [2 * x]
    chosen = first if x[0] > 0 else second
    chosen[0] = 0 * x
    return first[0]


def _recursive(n):
    return 1 if n <= 1 else n * _recursive(n - 1)


def _swallows_errors(x):
    try:
        return [1, 2][int(x[0] > 0)]
    except Exception:
        return 0


@pytest.mark.parametrize(
    ("function", "argument", "error", "message"),
    [
        (_two_shapes, X, TraceError, r"f64\[5\] or f64\[4\]"),
        (_writes_its_argument, X, ReadOnlyError, "an argument"),
        (_may_be_one_array, X, TraceError, "cannot tell if this array sees the write"),
        (_may_be_one_list, X, TraceError, "cannot change this list"),
        (_recursive, N, TraceError, "cannot call itself"),
        (_swallows_errors, X, TraceError, "needs the value"),
        (lambda x: 1 if x > 0 else 2, X, ValueError, "ambiguous"),
    ],
)
def test_what_a_trace_cannot_follow_raises_with_the_users_line(function, argument, error, message):
    with pytest.raises(error, match=message) as caught:
        run(function, argument)
    assert caught.value.location.path == __file__


def test_tracebacks_and_profiles_show_the_users_own_lines():
    def f(x, fails):
        for i in range(5):
            if x[i] > 0:
                x = np.tanh(x) + (None + 1 if fails else 1)
        return x

    with pytest.raises(TypeError) as caught:
        fr.program(lambda x: fr.script(f)(x, True), X)
    last = traceback.extract_tb(caught.value.__traceback__)[-1]
    assert (last.filename, last.line) == (__file__, "x = np.tanh(x) + (None + 1 if fails else 1)")
    assert "x = np.tanh(x) +" in str(fr.profile(lambda x: fr.script(f)(x, False), X))


def test_lambdas_on_one_line_and_methods():
    class Model:
        @fr.script
        def clipped(self, x):
            return self.limit if x > self.limit else x

    (model := Model()).limit = 1.0
    pair = fr.script(lambda x: x if x > 0 else -x), fr.script(lambda x: -x if x > 0 else x)
    assert [fr.program(f, 2.0)(2.0) for f in (*pair, model.clipped)] == [2, -2, 1]


SOURCE = """\
def halve(x):
    return x / 2 if x > 1 else x

def f(x):
    for _ in range(3):
        x = halve(x) * RATE
    return x
"""


def defined(source, path):
    exec(compile(source, path, "exec"), scope := {"RATE": 1.0, "__name__": "__main__"})
    return scope["f"]


def test_a_notebooks_function_pickles_with_its_own_source_alone(monkeypatch):
    cell = f"{SOURCE}\nPASSWORD = 'secret'\n"
    monkeypatch.setitem(
        linecache.cache, "<cell 1>", (len(cell), None, cell.splitlines(True), "<cell 1>")
    )
    pickled = pickle.dumps(fr.script(defined(cell, "<cell 1>")))
    assert b"secret" not in pickled
    code = "import sys, pickle, ferrule as fr; f = pickle.load(sys.stdin.buffer)"
    code += "; print(fr.program(f, 3.0)(3.0))"
    assert subprocess.check_output([sys.executable, "-c", code], input=pickled) == b"0.75\n"


def test_without_source_it_says_so():
    with pytest.raises(TraceError, match="`f` has no source"):
        run(defined(SOURCE, "<nowhere>"), 3.0)


def test_a_file_that_was_edited_since_its_import_is_not_believed(tmp_path):
    (path := tmp_path / "edited.py").write_text(SOURCE)
    module = importlib.util.module_from_spec(
        spec := importlib.util.spec_from_file_location("edited", path)
    )
    spec.loader.exec_module(module)
    path.write_text(SOURCE.replace("range(3)", "range(40)"))
    with pytest.raises(TraceError, match="differs from its source"):
        run(module.f, 3.0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_a_file_as_windows_saves_it(encoding, tmp_path):
    text = ("# coding: latin-1\n" * (encoding == "latin-1")) + f"RATE = 1.0  # é\n{SOURCE}".replace(
        "    ", "\t"
    )
    (path := tmp_path / "saved.py").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    module = importlib.util.module_from_spec(
        spec := importlib.util.spec_from_file_location("saved", path)
    )
    spec.loader.exec_module(module)
    assert run(module.f, 3.0) == 0.75


def test_jit_sees_a_change_to_what_a_script_reads(monkeypatch):
    monkeypatch.setitem(linecache.cache, "<cell 2>", (1, None, SOURCE.splitlines(True), "<cell 2>"))
    jitted = fr.jit(fr.script(f := defined(SOURCE, "<cell 2>")))
    assert float(jitted(3.0)) == 0.75
    f.__globals__["RATE"] = 2.0
    assert float(jitted(3.0)) == 3


def test_a_librarys_function_is_never_rewritten():
    def f(x):
        for _ in range(3):
            x = x + statistics.fmean([1.0, 2.0])
        return x

    assert "scan" not in operations(fr.program(fr.script(f), X))
    with pytest.raises(ValueError, match="innermost"):
        fr.script(fr.grad(f))

"""Calls, arrays and donation."""

import bisect
import pickle
import subprocess
import sys
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from dataclasses import make_dataclass

import numpy as np
import pytest

import ferrule as fr
from ferrule import nesting
from ferrule.compiler.lowering import lower_for
from ferrule.conversion import to_numpy
from ferrule.errors import DonatedError, RangeError
from ferrule.trace.interpreter import interpret
from support import assert_same, leaves, normal

X, CPU = normal(3, 4), fr.Target("cpu")


def test_importing_ferrule_loads_neither_iree_nor_the_back_end():
    unloaded = {"iree", "ferrule_lowering", "ferrule.review.comparison"}
    code = f"import sys, ferrule; assert not {unloaded} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    subprocess.run([sys.executable, "-c", "import ferrule_lowering.texts"], check=True)


def test_a_function_is_traced_once_for_each_signature():
    traces = []
    double = fr.jit(lambda x: traces.append(x) or x * 2)
    for argument in (X, X + 1, double(X), double(X), np.float64(1), 1.0, 2.0):
        assert_same(double(argument), np.asarray(argument) * 2)
    assert len(traces) == 3


def test_static_arguments_are_keyed_by_type_and_value():
    seen = []

    @fr.jit(static_argnames="option")
    def function(x, option):
        seen.append(option)
        return x

    options = [1, 1.0, True, (1,), (1.0,), 0.0, -0.0, "a", None]
    for option in options:
        function(X, option), function(X, option)
    assert repr(seen) == repr(options)
    with pytest.raises(fr.FerruleError, match="hashable"):
        function(X, option=X)
    with pytest.raises(fr.FerruleError, match="no parameter 'typo'"):
        fr.jit(function, static_argnames="typo")
    with pytest.raises(TypeError, match=r"(?s)`name` is a str.*static"):
        fr.jit(lambda x, name: x)(X, "a")


def test_the_order_of_a_dicts_keys_is_seen():
    first = fr.jit(lambda d: next(iter(d.values())))
    assert (first({"a": 1, "b": 2}), first({"b": 2, "a": 1})) == (1, 2)


def test_jit_inside_a_trace_and_as_a_method():
    class Model:
        @fr.jit(static_argnums=0)
        def double(self, x):
            return 2 * x

    box = []
    inner = fr.jit(lambda y: y * box[-1])
    for scale in (2.0, 3.0):
        assert fr.grad(lambda x: box.append(x) or inner(x))(scale) == 2 * scale
    assert_same(Model().double(X), 2 * X)


def test_any_numpy_layout_is_a_valid_argument(target):
    read_only, misaligned = (
        X.copy(),
        np.zeros(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape),
    )
    read_only.flags.writeable, misaligned[...] = False, X
    layouts = [
        np.repeat(X, 2, 1)[:, ::2],
        X[::-1].copy()[::-1],
        np.asfortranarray(X),
        read_only,
        misaligned,
        X.astype(">f4"),
    ]
    double = fr.jit(lambda x: x * 2, target=target)
    for layout in layouts:
        assert_same(double(layout), X * 2)
    assert_same(double(np.broadcast_to(X[0], X.shape)), np.tile(X[0] * 2, (3, 1)))


def test_results_stay_on_their_device_and_move_when_needed(target):
    identity = fr.jit(lambda x: x, target=target)
    source = X.copy()
    result = identity(identity(source))
    source[:] = 0
    assert (type(result), result.device, result.shape, result.dtype) == (
        fr.Array,
        target,
        X.shape,
        X.dtype,
    )
    assert_same(
        [result, fr.jit(np.negative)(result), pickle.loads(pickle.dumps(result))], [X, -X, X]
    )


def test_an_array_acts_through_numpy_and_is_immutable():
    array = original = fr.device_put(X)
    assert_same(
        [array + 1, 2 * array, array @ array.T, array[1], array.sum(0), np.sin(array), X - array],
        [X + 1, 2 * X, X @ X.T, X[1], X.sum(0), np.sin(X), X * 0],
    )
    assert (float(fr.device_put(2.5)), f"{fr.device_put(2.5):.2f}", len(array)) == (2.5, "2.50", 3)
    array += 1
    for write in (
        lambda: original.__setitem__(0, 1),
        lambda: np.asarray(original).fill(1),
        original.sort,
    ):
        with pytest.raises(ValueError):
            write()
    assert_same(original, X)


def test_dlpack_both_ways(target):
    class Foreign:
        __dlpack__, __dlpack_device__ = X.__dlpack__, X.__dlpack_device__

    array = fr.device_put(Foreign(), target)
    assert_same(np.from_dlpack(array), X)
    assert np.shares_memory(np.from_dlpack(array), np.asarray(array))


@pytest.mark.slow_on("vulkan")
def test_donation_gives_the_right_results_and_ends_the_array(target):
    def function(a, b, c, d, e, kept, i):
        return a[::-1], c, b, d.T, fr.at(e)[i].add(d[0]), a.sum(), e, kept, e[1]

    square = normal(64, 64)
    host = [square + n for n in range(6)]
    compiled, placed = (
        fr.jit(function, target=target, donate_argnums=range(5)),
        fr.device_put(host, target),
    )
    assert_same(compiled(*placed, 1), function(*host, 1))
    for use in (np.asarray, fr.jit(np.sin, target=target), lambda x: compiled(*[x] * 6, 1)):
        with pytest.raises(DonatedError):
            use(placed[0])
    assert_same([placed[5], compiled(*host, 1)[0], host[0]], [host[5], square[::-1], square])


def test_donation_spares_everything_else_that_sees_the_memory(target):
    bump = fr.jit(lambda x, other: fr.at(x)[0].add(other[0]), target=target, donate_argnums=0)
    first, second, third = fr.device_put([X, X, X], target)
    alias, mapped = fr.jit(lambda x: x, target=target)(first), np.asarray(second)
    results = [bump(first, X), bump(second, X), bump(third, third)]
    assert_same([alias, mapped, *results], [X, X, *[fr.at(X)[0].add(X[0])] * 3])


@pytest.mark.parametrize("update", [lambda x, i: fr.at(x)[i].add(100), lambda x, i: x + 1])
def test_a_donated_array_is_updated_in_place(update):
    compiled = fr.jit(update, donate_argnums=0)
    array = fr.device_put(np.zeros((100, 8), np.float32))
    address = np.asarray(array).ctypes.data
    for i in range(3):
        array = compiled(array, i)
    assert (np.asarray(array).ctypes.data, array.sum()) == (address, 2400)


def test_a_result_is_not_overwritten_through_another_that_is_donated(target):
    def function(x):
        y = fr.at(x)[0].add(1)
        return y, y, y[0], x[1]

    compiled = fr.jit(function, target=target, donate_argnums=0)
    first, *others = compiled(X)
    compiled(first)
    assert_same(others, list(function(X)[1:]))


def test_threads_can_share_a_function():
    function = fr.jit(lambda x, n: x * n)
    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(function, [X] * 100, range(100))), [X * n for n in range(100)])


def test_a_target_that_cannot_run_lists_those_that_can():
    with pytest.raises(fr.FerruleError, match="cpu, vulkan, cuda"):
        fr.jit(np.sin, target="tpu")
    with pytest.raises(fr.FerruleError, match="no option"):
        fr.Target("cpu", kernel=False)
    for name in {"cuda", "vulkan"} - set(fr.available_targets()):
        with pytest.raises(fr.FerruleError, match=f"(?s){name} cannot run here.*cpu"):
            fr.jit(np.sin, target=name)(X)


def test_a_repeated_call_takes_a_shortcut_that_tells_signatures_apart(monkeypatch):
    """The interpreter stands in for compiled code, as only the choice of it is tested."""
    monkeypatch.setattr(
        "ferrule.compiler.jit.compiled_call",
        lambda program, *_: lambda leaves: interpret(program, list(map(to_numpy, leaves))),
    )
    pair, record = namedtuple("Pair", "a b"), make_dataclass("Record", ["a", "b"])

    def function(first=0, second=0, mode=None):
        weak = [leaf * np.float32(1) for leaf in leaves((first, second))]
        return {repr((nesting.flatten((first, second))[1], mode)): weak}

    values = [1, 1.0, True, 1j, np.float32(1), np.array(1.0), X, X[0], X.astype("f8"), None, ()]
    values += [(X, 2.0), [X, 2.0], ((X,), 2.0), pair(X, 2.0), record(X, 2.0), record(2.0, X)]
    values += [{"a": X, "b": 2.0}, {"b": 2.0, "a": X}, {"b": X, "a": 2.0}, fr.device_put(X + 1)]
    modes = [1, 1.0, True, 0.0, -0.0, "1", None, (1,), (1.0,), np.nan]
    calls = [((x,), {}) for x in values] + [((), {"second": x}) for x in values]
    calls += [((X, 2, mode), {}) for mode in modes] + [((X,), {"mode": mode}) for mode in modes]
    calls += [((), {"first": X, "second": 2.0}), ((), {"second": X, "first": 2.0})]
    compiled = fr.jit(function, static_argnames="mode")
    for _ in range(2):
        for args, kwargs in calls:
            assert_same(compiled(*args, **kwargs), function(*args, **kwargs))
        monkeypatch.setattr(compiled, "_call", None)  # every call has a shortcut by now


def test_a_python_integer_must_fit_int64_on_a_repeated_call_too():
    identity = fr.jit(lambda x: x)
    for fits, does_not in (2**63 - 1, 2**63), (-(2**63), -(2**63) - 1):
        assert identity(fits) == fits
        with pytest.raises(RangeError, match="does not fit int64"):
            identity(does_not)


@pytest.mark.parametrize("has_workers", [False, True])
def test_work_on_either_side_of_waking_the_workers_is_right(has_workers):
    def wakes(size):
        return lower_for(fr.program(np.negative, fr.Spec(size, "int8")), CPU).wants_threads

    x = np.arange(bisect.bisect(range(2**24), False, key=wakes) - 1 + has_workers).astype(np.int8)
    assert wakes(x.size) == has_workers
    assert np.array_equal(fr.jit(np.negative)(x), -x)

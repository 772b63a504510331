"""`jit(f)(x)` gives what `f(x)` would give now, whatever has changed that `f` can read."""

import collections
import dataclasses
import decimal
import enum
import functools
import gc
import logging
import sys
import types
import warnings
import weakref

import numpy as np
import pandas as pd
import pytest

import ferrule as fr
from ferrule.compiler import versions
from ferrule.reach import contents, walk
from support import seeded

X = np.array([1.0, 2.0])


@pytest.fixture
def traces(monkeypatch):
    """Makes `jit` interpret, as a compile adds nothing here. Lists the programs that it loads."""
    programs = []

    def interpreted(program, *_):
        programs.append(program)
        return lambda leaves: fr.trace.interpreter.interpret(program, list(map(np.asarray, leaves)))

    monkeypatch.setattr(sys.modules["ferrule.compiler.jit"], "compiled_call", interpreted)
    return programs


WORLD = """
rate, table, unused = 1.0, np.ones(4), 0
nested = {"a": [1.0, {"b": 1.0}], "c": (np.ones(2),)}
space, queue, members = types.SimpleNamespace(k=1.0, other=0), collections.deque([1.0]), {1}
module = types.ModuleType("settings")
module.k = 1.0
long, frame = [1.0] * 300, pd.DataFrame({"a": [1.0, 2.0]})
view, buffer = table[::2], bytearray(2)
view.flags.writeable = False

class Base:
    shared = 1.0
    def scaled(self, x): return x * self.shared + self.own
    @property
    def twice(self): return 2 * self._hidden

class Model(Base):
    def __init__(self): self.own, self._hidden, self.steps = 1.0, 1.0, 0
    def __call__(self, x): return self.scaled(x) + self.twice + getattr(self, "extra", 0)

class Plain:
    __slots__ = ("k",)

@dataclasses.dataclass
class Carry:
    first: float = 1.0

def helper(x, by=1.0, *, times=1.0): return (x + by) * times
def make(k):
    def get(): return k
    def put(value):
        nonlocal k
        k = value
    return get, put

model, plain, carry, (get, put) = Model(), Plain(), Carry(), make(1.0)
plain.k, bound = 1.0, functools.partial(helper, times=1.0)
inner, slope = fr.jit(lambda x: x * rate), fr.grad(lambda x: np.sum(x * x) * space.k)
"""
#: What a function reads, and ways to change that to `v`.
READS = {
    "x * rate": ["rate = v", "rate = np.float32(v)", "rate = int(v)"],
    "x * table[:2]": ["table[1] = v", "table *= v", "table = np.full(4, v)"],
    "x * view": ["view.base[2] = v"],
    "x * nested['a'][0] + nested['a'][1]['b']": ["nested['a'][0] = v", "nested['a'][1]['b'] = v"],
    "x * nested['c'][0] * len(nested)": ["nested['c'][0][0] = v", "nested[len(nested)] = v"],
    "x * space.k": ["space.k = v", "space = types.SimpleNamespace(k=v)"],
    "x * module.k": ["module.k = v"],
    "x * sum(queue) * sum(members)": ["queue.append(v)", "queue[0] = v", "members.add(v)"],
    "x * sum(long)": ["long[299] = v", "long.append(v)"],
    "x * frame['a'].to_numpy()": ["frame.loc[0, 'a'] = v", "frame['a'] = [v, 1.0]"],
    "x * buffer[1]": ["buffer[1] = int(v)"],
    "model(x)": [
        *("model.own = v", "model._hidden = v", "model.extra = v", "model.shared = v"),
        *("Base.shared = v", "Model.shared = v", "Model.scaled = lambda self, x, v=v: x - v"),
    ],
    "x * plain.k": ["plain.k = v"],
    "x * fr.tree.leaves(carry)[0]": ["carry.first = v"],
    "helper(x)": [
        *("helper.__defaults__ = (v,)", "helper.__kwdefaults__['times'] = v"),
        "def helper(x, by=v, *, times=1.0): return x * by * times",
    ],
    "bound(x)": ["bound.keywords['times'] = v"],
    "x * get()": ["put(v)"],
    "inner(x)": ["rate = v"],
    "slope(x)": ["space.k = v"],
    "x * abs(-7)": ["abs = lambda _, v=v: v"],
}


def world():
    modules = collections, dataclasses, functools, types
    scope = {"__name__": "world", "np": np, "pd": pd, "fr": fr, **{m.__name__: m for m in modules}}
    exec(WORLD, scope)
    return scope


@pytest.mark.filterwarnings("ignore:jit")
@pytest.mark.parametrize("read", READS)
def test_each_change_is_seen_and_nothing_else_causes_a_trace(read, traces):
    for change in READS[read]:
        scope = world()
        jitted = fr.jit(function := eval(f"lambda x: {read}", scope))
        before = jitted(X)
        exec(f"v = 3.0\n{change}", scope)
        assert jitted(X).tolist() == function(X).tolist() != before.tolist(), change
        count = len(traces)
        exec("unused += 1; space.other = 1; module.other = 1; k = own = 5", scope)
        jitted(X), jitted(X)
        assert len(traces) == count, change


@pytest.mark.filterwarnings("ignore:jit")
@pytest.mark.parametrize("seed", range(12))
def test_jit_agrees_with_python_through_random_changes(seed, traces):
    rng, scope = seeded(f"world {seed}"), world()
    reads = [str(each) for each in rng.choice(list(READS), 5, replace=False)]
    changes = [change for read in reads for change in READS[read]]
    jitted = fr.jit(function := eval(f"lambda x: {' + '.join(reads)}", scope))
    for _ in range(25):
        for change in rng.choice(changes, rng.integers(3)):
            exec(f"v = {float(rng.integers(1, 4))}\n{change}", scope)
        x = rng.normal(size=2).astype(rng.choice(["float64", "float32"]))
        np.testing.assert_allclose(jitted(x), function(x), rtol=1e-5, atol=1e-5)


def test_compiled_code_follows_a_global_a_static_self_and_an_array():
    class Model:
        @fr.jit(static_argnums=0)
        def apply(self, x):
            return x * self.k * rate + table

    model, rate, table = Model(), 1.0, np.zeros(2)
    model.k = 1.0
    assert model.apply(X).tolist() == [1, 2]
    rate, model.k, table[1] = 0.5, 4.0, 1
    assert model.apply(X).tolist() == [2, 5]


def test_an_attribute_that_no_code_names_and_an_equal_value_cause_no_trace(traces):
    @dataclasses.dataclass
    class Settings:
        rate: float
        steps: int = 0

    settings = Settings(0.5)
    jitted = fr.jit(lambda x: x * settings.rate)
    for step in range(3):
        settings.steps, settings.rate = step, float("0.5")
        jitted(X)
    assert len(traces) == 1
    settings.rate = 0.0
    jitted(X)
    settings.rate = -0.0
    assert np.signbit(jitted(X)).all()


def test_the_functions_own_side_effects_cause_no_trace(traces):
    seen, counts, cache, total = [], collections.Counter(), types.SimpleNamespace(table=None), 0

    def function(x):
        nonlocal total
        seen.append(x.shape)
        total += 1
        counts["calls"] += 1
        if cache.table is None:
            cache.table = np.ones(1)
        return x * cache.table

    first, second = fr.jit(function), fr.jit(function)
    for _ in range(4):
        first(X), first(X[:1]), second(X)
    settled = len(traces)
    seen.clear(), function(X), first(X), first(X[:1]), second(X)
    assert len(traces) == settled <= 4
    cache.table = np.full(1, 2.0)
    assert first(X).tolist() == [2, 4]


def test_nor_do_those_of_a_callback(traces):
    log, scale = [], 1.0
    jitted = fr.jit(lambda x: fr.callback(lambda x: log.append(x) or x, x, x) * scale)
    jitted(X), jitted(X), log.clear(), jitted(X)
    assert len(traces) == 1 and len(log) == 1
    scale = 2.0
    assert jitted(X).tolist() == [2, 4]


def test_a_flag_goes_back_and_forth_for_free_and_older_traces_are_dropped(traces):
    weights = np.ones(2)
    jitted = fr.jit(lambda x: x * weights)
    both, oldest = (weights, 2 * weights), weakref.ref(weights)
    for weights in both * 3:
        assert jitted(X).tolist() == (X * weights).tolist()
    assert len(traces) == 2
    del both
    for n in range(versions.MOST_KEPT):
        weights = np.full(2, 5.0 + n)
        jitted(X), jitted(X)
    gc.collect()
    assert oldest() is None


def test_tracing_at_every_call_warns_once_and_names_the_variable(traces, caplog):
    settings = {"rate": 0}
    jitted = fr.jit(lambda x: x * settings["rate"])
    with warnings.catch_warnings(record=True) as caught, caplog.at_level(logging.INFO):
        warnings.simplefilter("always")
        for settings["rate"] in range(9):
            jitted(X)
            assert len(caught) == (settings["rate"] >= versions.CALLS_BEFORE_WARNING)
    assert "Pass `settings['rate']` as an argument" in str(caught[0].message)
    assert caught[0].filename == __file__ and "`settings['rate']` has changed" in caplog.text


@pytest.mark.parametrize("is_large", [False, True])
def test_comparing_large_arrays_warns_once_if_it_takes_much_of_a_call(
    is_large, traces, monkeypatch
):
    monkeypatch.setattr(
        versions, "time", types.SimpleNamespace(perf_counter=iter(range(99)).__next__)
    )
    table = np.zeros(versions.FEWEST_TIMED_BYTES - 1 + is_large, np.uint8)
    jitted = fr.jit(lambda x: x * table[0])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(9):
            jitted(X)
    assert ["Pass `table`" in str(each.message) for each in caught] == [True] * is_large


@pytest.mark.filterwarnings("ignore:jit")
@pytest.mark.parametrize("limit", [contents._FEWEST_VIEWED_BYTES, 2**15])
@pytest.mark.parametrize("step", [1, 2])
def test_one_byte_is_seen_on_both_sides_of_each_size(limit, step, traces, monkeypatch):
    monkeypatch.setattr(contents, "MOST_COPIED_BYTES", 2**15)
    for size in (limit - 1, limit, limit + 1):
        table = np.zeros(size * step, np.uint8)[::step]
        jitted = fr.jit(lambda x, table=table: x + table[-1])
        jitted(X), jitted(X)
        table[-1] = 1
        assert jitted(X).tolist() == [2, 3]
    assert len(traces) == 6


@pytest.mark.parametrize("count", [walk.MOST_ITEMS, walk.MOST_ITEMS + 1])
def test_one_item_is_seen_on_both_sides_of_the_limit(count, traces):
    items, table = [0.0] * count, dict.fromkeys(range(count), 0.0)
    jitted = fr.jit(lambda x: x + items[-1] + table[3])
    for items[-1], table[3] in [(0.0, 0.0), (1.0, 0.0), (1.0, 2.0)]:
        assert jitted(X)[0] == 1 + items[-1] + table[3]


def test_an_array_that_nothing_can_write_to_is_not_compared(traces):
    placed, frozen = fr.device_put(np.ones(2**18)), np.frombuffer(bytes(2**21))
    jitted = fr.jit(lambda x: x + placed[0] + frozen[0])
    jitted(X)
    ((version,),) = jitted._versions.values()
    assert version.guard.largest()[0] == 0


@dataclasses.dataclass(frozen=True)
class Temperature:
    t: dataclasses.InitVar[float]

    def __post_init__(self, t):
        object.__setattr__(self, "inverse", 1 / t)


class Named:
    def __init__(self, k):
        self.k = k

    __eq__, __hash__ = (lambda self, other: True), (lambda self: 0)


Mode = enum.IntEnum("Mode", "one")


@pytest.mark.parametrize(
    ("first", "second", "read"),
    [
        (complex(-4, 0.0), complex(-4, -0.0), lambda z: np.sqrt(z).imag),
        (frozenset({1}), frozenset({1.0}), lambda s: isinstance(min(s), int)),
        ((1, (0.0,)), (1, (-0.0,)), lambda t: np.signbit(t[1][0])),
        ({1: 0}, {True: 0}, lambda d: min(d) is True),
        (1, Mode.one, lambda m: m is Mode.one),
        (decimal.Decimal("1.0"), decimal.Decimal("1"), lambda d: len(str(d))),
        (range(0), range(2, 2), lambda r: r.start),
        (Temperature(2.0), Temperature(4.0), lambda t: t.inverse),
        (Named(1), Named(2), lambda n: n.k),
    ],
)
def test_static_arguments_that_compare_equal_but_act_otherwise(first, second, read, traces):
    jitted = fr.jit(lambda x, static: x * read(static), static_argnums=1)
    for static in (first, second, first):
        assert jitted(X, static).tolist() == (X * read(static)).tolist()
    assert len(traces) == 2 and read(first) != read(second)


def test_equal_static_arguments_share_a_trace(traces):
    jitted = fr.jit(lambda x, static: x, static_argnums=1)
    for _ in range(2):
        jitted(X, (float("nan"), Temperature(2.0), Named([1]), frozenset("a"), np.float32(1)))
    assert len(traces) == 1


def test_the_keys_of_a_dict_are_told_apart_by_type(traces):
    jitted = fr.jit(lambda d: sum(k * x for k, x in d.items()))
    assert [jitted({k: np.int8(1)}).dtype for k in (1, 1.0)] == [np.int8, np.float64]


def test_a_bool_is_itself(traces):
    def function(x, options):
        return x * 2 if options["flag"] is True else x

    for jitted in (fr.jit(function), fr.jit(lambda x, o: fr.jit(function)(x, o))):
        assert [jitted(X, {"flag": flag})[0] for flag in (True, False, True)] == [2, 1, 2]
    assert len(traces) == 4


def test_a_trace_that_captured_a_tracer_is_not_kept(traces):
    held = [1.0]
    inner = fr.jit(lambda x: x * held[0])

    def outer(k):
        held[0] = k
        return inner(X).sum()

    assert fr.grad(outer)(2.0) == 3
    held[0] = 5.0
    assert inner(X).tolist() == [5, 10]

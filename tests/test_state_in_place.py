"""A bundle updates a large state in place, and nobody can tell but by the time."""

import json
import pickle
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import ferrule as fr
from ferrule.bundle import tensors
from ferrule.runtime.executable import Executable
from ferrule.runtime.memory import cache
from ferrule_lowering.schedule import nested_updates
from legalized import Legalized
from support import alone, assert_same, normal
from test_bundles import edit_manifest

ROWS = 4096
FIRST = {
    "cache": np.zeros((2, ROWS, 8), np.float32),
    "table": normal(ROWS, 8),
    "length": np.int64(0),
}


def append(state, rows):
    """It reads the old values, writes, and only then fails its check."""
    start, cache = state["length"], state["cache"].copy()
    end, before = start + rows.shape[0], cache[0, start].sum()
    cache[:, start:end] = rows
    fr.check(cache[:, :end].max() < 100, "too large")
    return state | {"cache": cache, "length": end}, before + cache[1, :end].sum(0)


def bump(state, places):
    table = fr.at(state["table"])[places].add(1)
    table[:2] = table[-2:]
    return state | {"table": table}, table[places]


def peek(state):
    return state, state["cache"]


def repeat(state, count):
    return state | {
        "table": fr.fori_loop(0, count, lambda i, x: fr.at(x)[i].set(0), state["table"])
    }, ()


def sweep(state, value):
    """One loop writes a column, and another stands beside it."""
    place = state["length"] % 8
    table = fr.fori_loop(
        1, 50, lambda i, x: fr.at(x)[i, place].set(x[i - 1, place] + value), state["table"]
    )
    cache = fr.at(state["cache"])[0, place].set(value)
    halved = fr.while_loop(lambda x: x > 1, lambda x: x / 2, value)
    fr.check(table[49, place] < 1000, "too large")
    return state | {"table": table, "cache": cache}, halved


def export(path, targets):
    exporter, n = fr.Exporter(state=FIRST), fr.Dim("n", max=64)
    exporter.add("append", append, fr.Spec((n, 8), "float32"))
    exporter.add("bump", bump, fr.Spec((n,), "int64"))
    exporter.add("peek", peek)
    exporter.add("repeat", repeat, 1)
    exporter.add("sweep", sweep, np.float32(0))
    exporter.save(path, targets)
    return path


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return export(tmp_path_factory.mktemp("state"), alone("cpu"))


def address(model, name="cache"):
    return np.asarray(model.state[name]).ctypes.data


def follow(model):
    """Makes calls that succeed and calls that fail, beside the functions themselves."""
    expected = FIRST
    for function, *args in [
        (append, normal(3, 8)),
        (append, np.full((5, 8), 200, np.float32)),
        (bump, np.array([7, 7, -1])),
        (bump, np.array([3, ROWS])),
        (peek,),
        (append, normal(2, 8)),
        (repeat, 3),
        (sweep, np.float32(3)),
        (sweep, np.float32(500)),
        (bump, np.array([0])),
    ]:
        try:
            expected, result = fr.program(function, expected, *args)(expected, *args)
        except fr.FerruleError as error:
            with pytest.raises(type(error)):
                getattr(model, function.__name__)(*args)
        else:
            assert_same(getattr(model, function.__name__)(*args), result)
        assert_same(model.state, expected)


def test_calls_give_what_their_functions_do_and_a_failed_one_changes_nothing(bundle):
    follow(fr.load(bundle))
    assert fr.verify(bundle)


@pytest.mark.slow
def test_the_same_on_vulkan(vulkan, tmp_path):
    follow(fr.load(export(tmp_path, [vulkan])))


def test_a_repeated_call_takes_no_new_memory(bundle):
    def allocated():
        return sum(each.statistics["device_bytes_allocated"] for each in cache.allocators)

    model, rows = fr.load(bundle), normal(1, 8)
    for _ in range(3):
        model.append(rows)
    before = allocated()
    for _ in range(20):
        model.append(rows)
    assert allocated() == before


def test_the_memory_stays_where_it_is_while_nothing_else_sees_it(bundle):
    model = fr.load(bundle)
    model.bump([0])  # the first table is kept for `reset`
    before = address(model), address(model, "table")
    for _ in range(3):
        model.append(normal(2, 8)), model.bump([5]), model.peek(), model.sweep(1)
        model.state["length"] = int(model.state["length"]) + 1
        with pytest.raises(fr.CheckError):
            model.append(np.full((1, 8), 200, np.float32))
    assert (address(model), address(model, "table")) == before


HOLDERS = {
    "an Array": lambda model: model.state["cache"],
    "the nest": lambda model: model.state,
    "a NumPy view": lambda model: np.asarray(model.state["cache"])[0],
    "a DLPack view": lambda model: np.from_dlpack(model.state["cache"]),
    "a jitted result": lambda model: fr.jit(lambda x: x)(model.state["cache"]),
    "a donated one": lambda model: fr.jit(lambda x: x, donate_argnums=0)(model.state["cache"]),
    "an entry point's result": lambda model: model.peek(),
}


@pytest.mark.parametrize("name", HOLDERS)
def test_what_was_taken_from_the_state_never_changes(name, bundle):
    model = fr.load(bundle)
    model.append(normal(1, 8))
    held = HOLDERS[name](model)
    before = pickle.loads(pickle.dumps(held))
    model.append(normal(4, 8)), model.append(normal(4, 8))
    assert_same(held, before)


def test_an_assigned_array_and_the_first_state_are_not_overwritten(bundle):
    model, other, mine = fr.load(bundle), fr.load(bundle), fr.device_put(FIRST)
    model.state = mine
    other.state = model.state
    model.append(normal(4, 8)), model.bump([1]), model.reset(), model.bump([2]), model.reset()
    assert_same([mine, other.state, model.state], [FIRST] * 3)


def test_an_interrupt_after_the_writes_is_undone_even_if_the_undo_is_interrupted(
    bundle, monkeypatch
):
    model, plain, calls = fr.load(bundle), Executable.__call__, []
    model.append(normal(3, 8))
    before = pickle.loads(pickle.dumps(model.state))

    def interrupted(executable, arguments):
        results = plain(executable, arguments)
        calls.append(executable._main.name)
        if calls[-1] != "append.save" and len(calls) < 4:
            raise KeyboardInterrupt
        return results

    monkeypatch.setattr(Executable, "__call__", interrupted)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            model.append(normal(2, 8))
    assert_same(model.state, before)
    assert calls == ["append.save", "append.in_place", "append.undo", "append.undo"]


def test_a_jitted_function_sees_a_state_that_changed_in_place(bundle):
    model = fr.load(bundle)
    first_row = fr.jit(lambda: model.state["cache"][0, 0])
    assert not np.any(first_row())
    model.append(row := normal(1, 8))
    assert_same(first_row(), row[0])


def test_the_function_for_other_hosts_changes_nothing_that_it_takes(bundle):
    instance = fr.load(bundle)._instance
    call, given = (
        instance.executable("append", (3, 8)).main,
        fr.device_put([*instance.state.arrays]),
    )
    plain = Executable(call._loaded, "append", [each[1].spec for each in call._results], KeyError)
    *state, result = plain([*given, rows := normal(3, 8)])
    expected = fr.program(append, FIRST, rows)(FIRST, rows)
    assert_same(
        [instance.manifest.state.unflatten(x) for x in (given, state)], [FIRST, expected[0]]
    )
    assert_same(result, expected[1])


def test_stock_iree_runs_it(bundle):
    command = [Path(sysconfig.get_path("scripts"), "iree-run-module"), "--function=append"]
    inputs = f"2x{ROWS}x8xf32=0", "i64=0", f"{ROWS}x8xf32=0", "2x8xf32=1"
    command += [f"--module={next(bundle.glob('modules/*'))}", *(f"--input={x}" for x in inputs)]
    assert "8xf32=2 2 2 2 2 2 2 2" in subprocess.check_output(command, text=True)


def test_zeros_are_stored_by_their_type_and_a_vector_holds_only_what_changed(bundle):
    assert json.loads((bundle / "manifest.json").read_text())["zeros"] == ["cache", "length"]
    assert list(tensors.specs(bundle / "state.safetensors")) == ["table"]
    assert all(file.stat().st_size < 4000 for file in bundle.glob("vectors/[abr]*"))
    assert_same(pickle.loads(pickle.dumps(fr.load(bundle))).state, FIRST)


def test_verify_sees_a_change_that_the_vector_does_not_list(bundle, tmp_path):
    copy = Path(shutil.copytree(bundle, tmp_path / "copy"))
    vector = tensors.read(file := copy / "vectors/append.0.safetensors")
    cut = {key: vector[key][1:] for key in ("places.0", "output.0")}
    tensors.write(file, vector | cut | {"bound.0": np.array(-20, np.int8)})
    checksum = fr.bundle.manifest.file_checksum(file)
    edit_manifest(
        copy, lambda fields: fields["files"]["vectors/append.0.safetensors"].update(sha256=checksum)
    )
    assert "`state.cache` differs" in str(fr.verify(copy))


def layer(x, w, cache, place):
    cache = cache.copy()
    cache[:, place] = h = np.tanh(x @ w)
    return h + cache[1, : place + 1].mean(0), cache


def over_stacks(weights, cache, x, place):
    return fr.scan(lambda x, own: layer(x, *own, place), x, (weights, cache), reverse=True)


def over_a_carry(weights, cache, x, place):
    def step(state, w):
        number, x, cache = state[0], state[1], state[2].copy()
        x, cache[number] = layer(x, w, cache[number], place)
        return (number + 1, x, cache), ()

    return fr.scan(step, (0, x, cache), weights)[0][1:]


def until_done(weights, cache, x, place):
    def step(state):
        number, x, cache = state
        x = np.tanh(x @ weights[0]) + cache[0, 1, 0]
        return number + 1, x, fr.at(cache)[number, 1, place].set(x)

    return fr.while_loop(lambda state: state[0] < 3, step, (0, x, cache))[1:]


def unrolled(weights, cache, x, place):
    cache = cache.copy()
    for number, w in enumerate(weights):
        x, cache[number] = layer(x, w, cache[number], place)
    return x, cache


@pytest.mark.slow
@pytest.mark.parametrize("layers", [over_stacks, over_a_carry, until_done, unrolled])
@pytest.mark.parametrize("width", [128, 4096])
def test_a_loop_over_layers_updates_their_caches_in_place(layers, width, tmp_path):
    def decode(weights, cache, x, place):
        y, cache = layers(weights, cache, x, place)
        fr.check(place != 5, "the fifth")
        return cache, y

    weights, x = normal(3, width, width) / width**0.5, normal(width)
    cache = normal(3, 2, 2**15 // width, width)
    exporter = fr.Exporter(weights=weights, state=cache)
    exporter.add("decode", decode, x, 0, examples=())
    exporter.save(tmp_path, alone("cpu"))
    model, places = fr.load(tmp_path), set()
    (entry,) = model._instance.manifest.contents.modules[0].in_place.values()
    assert layers is until_done or f"f32[{3 * 2 * width}]" in entry.saved
    for place in 0, 5, 1, 99_999, 2:
        if place in (5, 99_999):
            with pytest.raises((fr.CheckError, IndexError)):
                model.decode(x, place)
        else:
            cache, y = fr.program(decode, weights, cache, x, place)(weights, cache, x, place)
            assert_same(model.decode(x, place), y, 1e-4)
        assert_same(model.state, cache, 1e-4)
        places.add(np.asarray(model.state).ctypes.data)
    assert len(places) == 1


@pytest.mark.slow
@pytest.mark.parametrize("layers", [over_stacks, over_a_carry, until_done])
def test_such_a_loop_leaves_its_arguments_and_their_other_readers_alone(layers):
    def twice(weights, cache, x):
        return layers(weights, cache, x, 1), layers(weights, cache, -x, 2), cache.sum(-1)

    args = normal(3, 512, 512) / 20, normal(3, 2, 64, 512), normal(512)
    placed = fr.device_put(args)
    assert_same(fr.jit(twice)(*placed), twice(*args), 1e-4)
    assert_same(placed, args)


def test_a_column_of_a_square_array_is_not_taken_for_a_row(monkeypatch):
    def function(x, i):
        x = x.copy()
        x[:, 1][i] = 7
        x[2][i] += 1
        return x

    monkeypatch.setattr(nested_updates, "_SMALLEST_ROW", 1)
    args = normal(8, 8), np.int64(3)
    assert_same(Legalized(function, *args)(*args), function(*args))

"""Memory follows the live arrays, and a repeated call still reuses its buffers."""

import os
import resource
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ferrule as fr
from ferrule.runtime import memory, modules
from ferrule.runtime.devices import get_device
from leaks import resident_megabytes

MEGABYTE = 2**20
ROW = fr.Spec(fr.Dim("n"), "float32")
LARGE = np.broadcast_to(np.float32(1), 10 * MEGABYTE)  # more than malloc keeps for itself


def in_a_new_process(test):
    """After other tests, malloc has free memory of its own, which hides what is taken and freed."""

    def alone():
        command = [sys.executable, "-m", "pytest", "-q", f"{__file__}::{test.__name__}"]
        done = subprocess.run(command, env=os.environ | {"IS_ALONE": "1"}, capture_output=True)
        assert done.returncode == 0, done.stdout.decode()

    return test if "IS_ALONE" in os.environ else alone


def double(x):
    return 2 * x


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle")
    fr.export(double, ROW, path=path, targets=[fr.Target("cpu").arch], examples=())
    return path


@pytest.fixture(scope="module")
def threaded():
    (compiled := fr.jit(double))(LARGE)
    return compiled


@pytest.mark.slow
@in_a_new_process
def test_many_sizes_take_the_memory_of_a_few_and_give_it_back_with_the_bundle(bundle):
    x = np.ones(4_300_000, np.float32)
    before, model = resident_megabytes(), fr.load(bundle)
    sizes, held = range(4_240_000, 4_300_000, 1000), memory.cache.held()
    for size in sizes:
        assert model.main(x[:size])[-1] == 2
    assert resident_megabytes() - before < 3 * 34
    for size in sizes[:20]:  # each is known now
        model.main(x[:size])
        assert memory.cache.held() - held < 6 * 34.4e6
    del model
    assert memory.cache.held() <= held and resident_megabytes() - before < 2 * 34


def test_jit_at_many_shapes_keeps_only_the_last_and_gives_that_back():
    last = fr.jit(lambda x: x[-1])
    memory.cache.empty()
    held = memory.cache.held()
    for extra in range(3):
        assert last(LARGE[extra:]) == 1
        assert memory.cache.held() - held < LARGE.nbytes + MEGABYTE
    del last
    assert memory.cache.held() <= held


def test_a_repeated_call_faults_in_no_new_pages(threaded, bundle, monkeypatch):
    monkeypatch.setattr(memory, "SECONDS_KEPT", 1e9)
    x, small = np.array(LARGE), fr.load(bundle).main
    for _ in range(2):
        small(x[:2]), threaded(x)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(3):
        small(x[:2]), threaded(x)
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < 1000  # a buffer has 10,240


@in_a_new_process
def test_results_that_are_dropped_together_are_reused_and_then_given_back(threaded):
    x = fr.device_put(LARGE)
    memory.cache.empty()
    before = resident_megabytes()
    for _ in range(2):
        results = [threaded(x) for _ in range(8)]
        del results
    assert resident_megabytes() - before < 9 * 42
    memory.cache.deadline -= memory.SECONDS_KEPT
    threaded(x)
    assert resident_megabytes() - before < 2 * 42


@in_a_new_process
def test_what_was_put_on_the_device_is_given_back_at_once():
    before = resident_megabytes()
    array = fr.device_put(LARGE)
    assert resident_megabytes() - before > 35
    del array
    assert resident_megabytes() - before < 5


@pytest.mark.parametrize(("excess", "is_kept"), [(0, True), (1, False)])
def test_the_cache_holds_so_many_turns_and_no_byte_more(excess, is_kept):
    device, cache, size = get_device("cpu"), memory.cache, 8 * MEGABYTE
    cache.empty()
    held, allowed = cache.held(), memory.TURNS_KEPT * size + memory.SPARE_BYTES
    sizes = [size - n for n in range(allowed // size)]
    for each in [*sizes, allowed - sum(sizes) + excess]:
        device.upload(np.broadcast_to(np.uint8(0), each))
        cache.start_turn(object())
    assert cache.held() - held == (allowed if is_kept else 0)


@pytest.mark.parametrize(("margin", "is_kept"), [(-0.01, True), (0.01, False)])
def test_the_cache_is_kept_so_long_and_no_longer(margin, is_kept, bundle, monkeypatch):
    main = fr.load(bundle).main
    main(LARGE[:2])
    get_device("cpu").upload(LARGE)
    held = memory.cache.held()
    now = memory.cache.deadline + margin
    monkeypatch.setattr(memory.cache, "turn_ends", 0)
    monkeypatch.setattr(memory, "monotonic", lambda: now)
    main(LARGE[:2])
    assert (memory.cache.held() > held - MEGABYTE) == is_kept


def test_threads_run_side_by_side_and_never_in_one_context(monkeypatch):
    meeting, new_context, inside = threading.Barrier(3), modules.LoadedModule.new_context, []

    def watched(self):
        invoke, lock = new_context(self), threading.Lock()
        inside.append(lock)

        def alone(*arguments):
            assert lock.acquire(blocking=False)
            invoke(*arguments)
            lock.release()

        return alone

    def meet(x):
        meeting.wait(60)
        return x

    monkeypatch.setattr(modules.LoadedModule, "new_context", watched)
    compiled = fr.jit(lambda x: fr.callback(meet, fr.Spec((), "int64"), x))
    with ThreadPoolExecutor(3) as pool:
        assert list(map(int, pool.map(compiled, range(30)))) == list(range(30))
    assert len(inside) == 3


def test_weights_that_each_context_would_copy_are_copied_once_past_a_limit(tmp_path, monkeypatch):
    weights = np.arange(1001, dtype=np.float32)
    exporter = fr.Exporter(weights={"a": weights, "b": -weights})  # only one can be aligned
    exporter.add("pick", lambda w, i: w["a"][i] - w["b"][i], 0, examples=())
    exporter.save(tmp_path, [fr.Target("cpu").arch])
    loaded, original = [], modules.LoadedModule.new_context
    monkeypatch.setattr(
        modules.LoadedModule, "new_context", lambda self: loaded.append(self) or original(self)
    )
    fr.load(tmp_path)
    before, _ = memory.cache.held(), loaded[-1].new_context()
    copied = memory.cache.held() - before
    assert copied >= weights.nbytes
    for limit, contexts in (copied, 2), (copied - 1, 1):
        monkeypatch.setattr(modules, "MOST_COPIED_BYTES", limit)
        model = fr.load(tmp_path)
        loaded[-1].idle.clear()  # as while another thread is calling
        assert model.pick(7) == 14 and len(loaded[-1]._contexts) == contexts


def test_lengths_that_depend_on_data_do_not_pile_up():
    function, x = fr.jit(lambda x, k: 2 * x[:k]), fr.device_put(LARGE)
    function(x, 1)
    before = memory.cache.held()
    for n in range(20):
        function(x, len(LARGE) - n)
    assert memory.cache.held() - before <= (memory.TURNS_KEPT + 2) * LARGE.nbytes

"""Threads, fork, spawn, pickles and the end of the process."""

import copy
import multiprocessing
import os
import pickle
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ferrule as fr
from ferrule.compiler import targets
from ferrule.errors import TargetError
from scenarios import isolated
from test_interrupts import endless, nested

X = np.arange(4.0)
MATRIX = np.linspace(0, 1, 400 * 400).reshape(400, 400)
THREADS = 6


@fr.jit
def square(x):
    """Of `MATRIX`, it is worth IREE's workers."""
    return x @ x


def together(work):
    barrier = threading.Barrier(THREADS)
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda n: (barrier.wait(), work(n))[1], range(THREADS)))


@pytest.mark.skipif(not hasattr(os, "SCHED_BATCH"), reason="only Linux has batch threads")
def test_a_caller_gives_way_to_the_workers_and_gets_its_policy_back():
    seen = []

    def note(x):
        seen.append(os.sched_getscheduler(0))
        return x

    @fr.jit
    def noted(x):
        fr.check(x[0, 0] == 0, "not zero")
        return fr.callback(note, fr.Spec(x.shape, x.dtype), x @ x)

    def work(policy):
        os.sched_setscheduler(0, policy, os.sched_param(0))
        noted(MATRIX)
        during = seen.pop()
        with pytest.raises(fr.CheckError):
            noted(MATRIX + 1)
        return during, os.sched_getscheduler(0)

    with ThreadPoolExecutor(1) as pool:
        usual, idle = pool.map(work, [os.SCHED_OTHER, os.SCHED_IDLE])
    assert usual == (os.SCHED_BATCH, os.SCHED_OTHER)
    assert idle == (os.SCHED_IDLE, os.SCHED_IDLE)


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    def count(weights, total, x):
        total = total + weights["step"]
        return total, total + (x * np.arange(100.0)).sum() + weights["empty"].sum()

    weights = {"step": np.float64(1), "empty": np.zeros(0), "flag": np.array([True])}
    exporter = fr.Exporter(weights=weights, state=np.float64(0))
    exporter.add("count", count, 0.0)
    exporter.save(path := tmp_path_factory.mktemp("bundle") / "counter", [fr.Target("cpu").arch])
    return path


@pytest.mark.slow_on("vulkan")
def test_threads_that_call_one_function_trace_it_once_and_get_their_own_answers(target):
    traces = []

    @fr.jit(target=target)
    def pick(x, i):
        traces.append(i)
        return fr.fori_loop(0, 3, lambda _, carry: carry * 2, x)[i]

    def work(n):
        for step in range(50):
            assert pick(X + n, step % 4) == 8 * (step % 4 + n)
            with pytest.raises(IndexError):
                pick(X, 4 + n)

    together(work)
    assert len(traces) == 1


def test_threads_share_irees_workers():
    results = together(lambda n: [square(MATRIX + n) for _ in range(5)][-1])
    for n, result in enumerate(results):
        np.testing.assert_allclose(result, (MATRIX + n) @ (MATRIX + n), rtol=1e-12)


@pytest.mark.slow
@isolated
def test_threads_trace_and_compile_at_once_from_a_cold_start(tmp_path):
    os.environ["FERRULE_CACHE_DIR"] = str(tmp_path)
    slopes = together(lambda n: fr.jit(fr.grad(lambda x: (x * x * (n % 3)).sum()))(X))
    np.testing.assert_array_equal(slopes, [2 * X * (n % 3) for n in range(THREADS)])


def test_threads_take_turns_with_a_bundles_state(counter):
    model = fr.load(counter)
    totals = together(lambda n: [float(model.count(0.0)) for _ in range(200)])
    assert sorted(np.ravel(totals)) == list(range(1, 200 * THREADS + 1))


def in_child(method, function, *args):
    child = multiprocessing.get_context(method).Process(target=function, args=args)
    child.start()
    child.join()
    assert child.exitcode == 0


def use_all(function, array, model):
    np.testing.assert_allclose(function(array), MATRIX @ MATRIX, rtol=1e-12)
    assert fr.jit(lambda x: x - 3)(1.0) == -2
    assert model.count(0.0) == 2


@pytest.mark.parametrize("method", ["fork", "spawn"])
@isolated
def test_a_child_uses_its_parents_functions_arrays_and_bundles(method, counter):
    array, model = fr.device_put(MATRIX), fr.load(counter)
    result = square(array)
    model.count(0.0)
    in_child(method, use_all, square, array, model)
    use_all(square, array, model)
    np.testing.assert_array_equal(result, square(array))


@isolated
def test_a_fork_inherits_no_lock_or_call_of_another_thread(counter):
    model, array, is_done = fr.load(counter), fr.device_put(MATRIX), threading.Event()

    def keep_busy():
        while not is_done.is_set():
            square(array), model.count(0.0)

    def child():
        model.state = 1.0
        use_all(square, array, model)

    use_all(square, array, (model.count(0.0), model)[1])
    (thread := threading.Thread(target=keep_busy)).start()
    try:
        for _ in range(10):
            in_child("fork", child)
    finally:
        is_done.set()
        thread.join()


@isolated
def test_a_forked_child_is_refused_its_parents_gpu(vulkan):
    double = fr.jit(lambda x: x * 2, target=vulkan)
    array = double(X)

    def child():
        for use in (lambda: double(X), lambda: double(array), lambda: np.asarray(array)):
            with pytest.raises(TargetError, match="use spawn"):
                use()
        assert fr.available_targets() == ["cpu"]

    in_child("fork", child)
    np.testing.assert_array_equal(double(array), 4 * X)


_alive = []


@pytest.mark.slow_on("vulkan")
@isolated
def test_a_process_exits_cleanly_with_live_arrays_and_calls_in_flight(target):
    def repeat(function, *args):
        while True:
            np.asarray(function(*args))

    calls = [(fr.jit(square, target=target), MATRIX[:n, :n]) for n in (4, 400)]
    _alive.extend(function(x) for function, x in calls)
    for loop in (endless, nested):
        _alive.append((compiled := fr.jit(loop, target=target))(0.0, 1.0))
        calls.append((compiled, 0.0, 3.0))
    for call in calls:
        threading.Thread(target=repeat, args=call, daemon=True).start()
    time.sleep(0.3)


def test_a_function_that_a_module_names_is_pickled_by_name():
    assert pickle.loads(pickle.dumps(square)) is square


def test_any_other_function_is_pickled_with_its_code_and_options():
    @fr.jit(static_argnames="n", donate_argnums=0)
    def power(x, n):
        return x * power(x, n=n - 1) if n else np.ones_like(x)

    power(X, 3)
    again, array = pickle.loads(pickle.dumps(power)), fr.device_put(X)
    np.testing.assert_array_equal(again(array, 3), X**3)
    assert "donated" in repr(array)


def cube(x):
    return (x**3).sum()


_TOTAL = fr.Total()
TRANSFORMED = {
    "grad": fr.grad(cube),
    "value_and_grad": fr.value_and_grad(cube),
    "vmap": fr.vmap(cube),
    "hessian": fr.hessian(cube),
    "remat": fr.remat(cube),
    "custom_jvp": fr.custom_jvp(lambda x: (cube(x), lambda tangent: tangent.sum())),
    "custom_vjp": fr.custom_vjp(lambda x: (cube(x), lambda g: (g * x,))),
    "total": lambda x: _TOTAL.collect(lambda y: (_TOTAL.add(y), y)[1], x, zero=X * 0),
    "program": fr.program(lambda x: fr.scan(lambda c, y: (np.sin(c + y), c), 0.0, x)[1] * X, X),
    "library": fr.nn.softmax,
}


@pytest.mark.parametrize("name", TRANSFORMED)
def test_a_transformed_function_pickles(name):
    compiled = fr.jit(TRANSFORMED[name])
    again = pickle.loads(pickle.dumps(compiled))
    assert again is not compiled and fr.lower(again, X) == fr.lower(compiled, X)


def test_a_pickled_target_takes_the_new_hosts_arch_unless_it_named_one(monkeypatch):
    saved = pickle.dumps([fr.Target("cpu", kernels=False), fr.Target("cpu", arch="x86-64-v3")])
    monkeypatch.setattr(targets, "host_levels", lambda: ["aarch64"])
    found = [(each.arch, each.kernels) for each in pickle.loads(saved)]
    assert found == [("aarch64", False), ("x86-64-v3", True)]


def test_a_pickled_bundle_has_its_weights_and_state_and_needs_no_folder(counter, tmp_path):
    folder = shutil.copytree(counter, tmp_path / "copy")
    weights = {"step": 10.0, "empty": np.zeros(0), "flag": [False]}
    models = fr.load(folder), fr.load(folder, weights=weights)
    shutil.rmtree(folder)
    for model, step in zip(models, (1, 10), strict=True):
        model.count(0.0)
        again = copy.deepcopy(pickle.loads(pickle.dumps(model)))
        assert again.count(1.0) == 2 * step + 4950 and model.state == step
        assert pickle.loads(pickle.dumps(again.count))(0.0) == 3 * step
        again.reset()
        assert again.state == 0

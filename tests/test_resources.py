"""A disk that fills, a kill, memory that runs out or leaks, and programs that are long."""

import cProfile
import gc
import inspect
import itertools
import os
import pstats
import resource
import signal
import sys

import numpy as np
import pytest

import ferrule as fr
import leaks
import scaling
from damage import cap_memory
from ferrule.errors import AllocationError, BundleError
from ferrule.runtime.modules import LoadedModule
from scenarios import isolated

HOST = fr.Target("cpu").arch


def save(path, value):
    exporter = fr.Exporter(weights=np.full(10**5, value))
    exporter.add("main", lambda weights: weights[-1], examples=())
    exporter.save(path, [HOST])


@pytest.mark.slow
@isolated
def test_a_kill_at_any_step_of_an_export_leaves_the_old_bundle_or_the_new(tmp_path):
    def save_until(last):
        steps = itertools.count()

        def kill(event, details):
            is_step = event.startswith(("open", "os.", "shutil.", "ctypes."))
            if is_step and str(tmp_path) in str(details) and next(steps) == last:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(kill)
        save(tmp_path / "bundle", 2)
        os._exit(0)

    found = []
    for last in itertools.count():
        save(tmp_path / "bundle", 1)
        status = os.waitpid(os.fork() or save_until(last), 0)[1]
        found.append(int(fr.load(tmp_path / "bundle").main()))
        if status != signal.SIGKILL:
            break
    assert status == 0 and found == sorted(found) and found.count(1) > 10 and found.count(2) > 1


@isolated
def test_a_full_disk_leaves_the_old_bundle_and_nothing_else(tmp_path):
    save(tmp_path / "bundle", 1)
    for room in (100, 10**5):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        with pytest.raises(BundleError, match="cannot write"):
            save(tmp_path / "bundle", 2)
        assert fr.load(tmp_path / "bundle").main() == 1
        assert os.listdir(tmp_path) == ["bundle"]


def test_an_allocation_that_is_too_large_raises_and_the_device_goes_on(target, tmp_path):
    row = fr.Spec(fr.Dim("n"), "float32")
    cube = lambda x: x[:, None, None] + x[:, None] + x
    fr.export(cube, row, path=tmp_path, targets=[HOST if target == "cpu" else target], examples=())
    model = fr.load(tmp_path)
    for function in [model.main, fr.jit(cube)] if target == "cpu" else [model.main]:
        with pytest.raises(AllocationError, match="out of memory") as caught:
            function(np.ones(2**17, "f4"))
        assert isinstance(caught.value, MemoryError)
    assert model.main(np.ones(2, "f4")).sum() == 24


@isolated
def test_an_argument_that_does_not_fit_raises():
    large = np.zeros(2**31, np.uint8)
    assert fr.device_put(large[:8]).sum() == 0
    cap_memory()
    with pytest.raises(AllocationError, match="2,147,483,648 bytes on cpu"):
        fr.device_put(large)


@isolated
@pytest.mark.slow
def test_calls_of_every_kind_leave_no_memory_behind(tmp_path):
    for name, work in leaks.calls(tmp_path).items():
        # Buffers of many sizes fragment the heap until it settles. A leak never settles.
        assert any(leaks.growth(work, 6000) < 0.3 for _ in range(5)), name  # 50 bytes a call


def test_a_function_that_is_dropped_takes_its_modules_and_programs_with_it():
    def alive():
        gc.collect()
        return sum(isinstance(x, LoadedModule | fr.Program) for x in gc.get_objects())

    leaks.compile_another(2)
    before = alive()
    for n in range(3, 6):
        leaks.compile_another(n)
    assert alive() <= before


def calls_made(name, count):
    profile = cProfile.Profile()
    profile.runcall(list, scaling.stages(name, count))
    return pstats.Stats(profile).total_calls


@pytest.mark.slow
@pytest.mark.parametrize("name", scaling.PROGRAMS)
def test_work_grows_in_step_with_a_program_and_the_stack_does_not(name):
    list(scaling.stages(name, 20))  # imports, and fills caches
    limit = sys.getrecursionlimit()
    # A kernel's recipes are recursive, up to a fixed depth. No other pass is.
    sys.setrecursionlimit(len(inspect.stack(0)) + 400)
    try:
        assert calls_made(name, 240) < 4.2 * calls_made(name, 60)
    finally:
        sys.setrecursionlimit(limit)

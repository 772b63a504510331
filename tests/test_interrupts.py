"""Ctrl-C ends a compile or a loop that would not end by itself, and the process goes on."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import ferrule as fr
from ferrule.compiler import toolchain
from scenarios import isolated


def endless(x, bound):
    """With a bound of 2 or more."""
    return fr.while_loop(lambda carry: carry < bound, lambda carry: carry * 0.5 + 0.99, x)


def nested(x, bound):
    return fr.fori_loop(0, 3, lambda i, carry: endless(carry - 1, bound), x)


def lanes(x, bound):
    return fr.vmap(lambda lane: nested(lane, bound))(x + np.linspace(0, 1, 4096)).sum()


def large_steps(x, bound):
    """IREE's workers run them, and the host need not wait for one to queue the next."""
    matrix = np.eye(300) + x
    step = lambda i, carry: np.tanh(carry @ matrix)
    return fr.cond(bound < 2, lambda: x, lambda: fr.fori_loop(0, 10**6, step, matrix).sum())


LOOPS = {each.__name__: each for each in (endless, nested, lanes, large_steps)}


def soon(number=signal.SIGINT):
    threading.Timer(0.3, os.kill, [os.getpid(), number]).start()


def assert_interruptible(compiled, function):
    expected = fr.program(function, 0.0, 1.0)(0.0, 1.0)
    for _ in range(2):
        np.testing.assert_allclose(compiled(0.0, 1.0), expected, rtol=1e-12)
        soon()
        with pytest.raises(KeyboardInterrupt):
            compiled(0.0, 3.0)


@pytest.mark.slow_on("vulkan")
@isolated
def test_ctrl_c_ends_a_loop_under_jit(target):
    for function in LOOPS.values() if target == "cpu" else [nested]:
        assert_interruptible(fr.jit(function, target=target), function)


@pytest.mark.slow
@isolated
def test_ctrl_c_ends_a_bundles_call_and_leaves_its_state(tmp_path):
    exporter = fr.Exporter(state=np.int64(0))
    for name in ("endless", "nested"):
        counted = lambda calls, x, bound, loop=LOOPS[name]: (calls + 1, loop(x, bound))
        exporter.add(name, counted, 0.0, 1.0, examples=())
    exporter.save(tmp_path / "loops", [arch := fr.Target("cpu").arch])
    model = fr.load(tmp_path / "loops")
    assert_interruptible(model.endless, endless)
    assert_interruptible(model.nested, nested)
    assert model.state == 4

    stock = [Path(sys.executable).with_name("iree-run-module"), "--function=nested"]
    inputs = "--input=i64=0", "--input=f64=0", "--input=f64=1", "--device=local-sync"
    module = f"--module={tmp_path}/loops/modules/cpu-{arch}.vmfb"
    printed = subprocess.check_output([*stock, module, *inputs], text=True)
    assert f"f64={float(model.nested(0.0, 1.0)):g}" in printed


@isolated
def test_a_programs_own_handlers_and_event_loop_still_get_their_signals():
    loop, kernel = fr.jit(endless), fr.jit(nested)
    assert loop(0.0, 1.0) > 1 and kernel(0.0, 1.0) > 1
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    soon(signal.SIGTERM)
    with pytest.raises(SystemExit, match="7"):
        loop(0.0, 3.0)

    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    soon()
    with pytest.raises(KeyboardInterrupt):
        kernel(0.0, 3.0)
    assert reader.recv(8) == bytes([signal.SIGINT])
    assert signal.set_wakeup_fd(-1) == writer.fileno()


@pytest.mark.slow
@isolated
def test_ctrl_c_ends_a_compile_and_its_compiler(tmp_path):
    os.environ["FERRULE_CACHE_DIR"] = str(tmp_path / "cache")
    (hanging := tmp_path / "compiler").write_text(
        f"#!/bin/sh\necho $$ >> {tmp_path}/started\n"
        "cat > /dev/null\n"  # so that the signal comes once the parent knows of this process
        "sleep 0.5\n"  # Python's own `Thread.start` can turn Ctrl-C into a RuntimeError
        f"mkdir {tmp_path}/first 2> /dev/null && kill -INT {os.getpid()}\nexec sleep 1000\n"
    )
    hanging.chmod(0o755)
    real, toolchain.compiler_path = toolchain.compiler_path, lambda: str(hanging)
    compiled = fr.jit(lambda x: x + 1)
    for work in (lambda: compiled(1.0), lambda: fr.export(compiled, 1.0, path=tmp_path / "bundle")):
        with pytest.raises(KeyboardInterrupt):
            work()
        while any(Path("/proc", n).exists() for n in (tmp_path / "started").read_text().split()):
            time.sleep(0.01)
        (tmp_path / "first").rmdir()
    toolchain.compiler_path = real
    assert compiled(1.0) == 2 and not (tmp_path / "bundle").exists()


@isolated
def test_a_compiler_thread_that_is_stuck_does_not_keep_python_from_exiting():
    with toolchain.Compilers() as compilers:
        binary = compilers.start(time.sleep, 1000)
    assert not binary.done()

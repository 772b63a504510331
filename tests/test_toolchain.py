"""The compiler's subprocess, and the cache in front of it."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ferrule as fr
from ferrule.compiler import toolchain
from ferrule.errors import CompileError

X = np.arange(3, dtype=np.float32)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FERRULE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return tmp_path / "cache"


def double(x):
    return x * 2


def use_compiler(script, tmp_path, monkeypatch):
    path = tmp_path / "compiler"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setattr(toolchain, "compiler_path", lambda: str(path))


def test_a_cached_module_needs_no_compiler(tmp_path, monkeypatch):
    fr.jit(double)(X)
    use_compiler("exit 1", tmp_path, monkeypatch)
    np.testing.assert_array_equal(fr.jit(double)(X), 2 * X)


def test_a_later_process_need_not_lower_and_still_tells_programs_apart(monkeypatch):
    table = np.arange(100.0)

    def pick(x, i):
        return (x * table)[i] + np.sin(x[0] * 1e9)

    expected = np.asarray(fr.jit(pick)(table, 7))
    monkeypatch.setattr("ferrule.compiler.remembered.lower_for", None)
    assert fr.jit(pick)(table, 7) == expected
    with pytest.raises(IndexError, match=r"return \(x \* table\)"):
        fr.jit(pick)(table, 100)
    table[99] += 1
    with pytest.raises(TypeError, match="not callable"):
        fr.jit(pick)(table, 7)


@pytest.mark.parametrize("pattern", ["lowered-*", "[0-9a-f]*"])
def test_a_damaged_entry_is_compiled_again(cache, pattern):
    fr.jit(double)(X)
    (entry,) = cache.glob(pattern)
    whole = entry.read_bytes()
    for damaged in (whole[:-1] + bytes([whole[-1] ^ 1]), whole[:10]):
        entry.write_bytes(damaged)
        np.testing.assert_array_equal(fr.jit(double)(X), 2 * X)
        assert entry.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_a_warning(cache):
    cache.write_text("a file is in the way")
    with pytest.warns(UserWarning, match="cannot be cached"):
        np.testing.assert_array_equal(fr.jit(double)(X), 2 * X)


def test_processes_can_race_for_one_entry(cache):
    code = "import ferrule as fr; assert fr.jit(lambda x: x + 1)(1.0) == 2"
    racers = [subprocess.Popen([sys.executable, "-W", "error", "-c", code]) for _ in range(3)]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert len(list(cache.iterdir())) == 2  # what was lowered, and the module


@pytest.mark.parametrize(
    ("script", "message"), [("kill -SEGV $$", "crashed"), ("exec sleep 60", "ran past 0.5 s")]
)
def test_a_compiler_that_crashes_or_hangs_raises(script, message, tmp_path, monkeypatch):
    monkeypatch.setenv("FERRULE_COMPILE_TIMEOUT", "0.5")
    use_compiler(script, tmp_path, monkeypatch)
    with pytest.raises(CompileError, match=message):
        fr.jit(double)(X)


def test_a_compiler_error_gives_the_users_line_and_a_reproducer(monkeypatch):
    monkeypatch.setattr("ferrule_lowering.legalize.arithmetic._OWN_FUNCTIONS", {})

    def function(x):
        return np.sin(x) + 1  # without our own, Vulkan has none in float64

    with pytest.raises(CompileError, match=r"return np\.sin") as caught:
        fr.jit(function, target="vulkan").compile(X.astype(np.float64))
    assert (
        "stablehlo.sine" in Path(re.search(r"\S+reproducer.mlir", str(caught.value))[0]).read_text()
    )

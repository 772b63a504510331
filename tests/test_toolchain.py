"""The compiler's subprocess, and the cache in front of it."""

import dataclasses
import errno
import os
import re
import resource
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import ferrule as fr
from ferrule.compiler import cache as entries, remembered, toolchain
from ferrule.compiler.fingerprint import fingerprint
from ferrule.compiler.toolchain import compiler_path
from ferrule.errors import ArgumentError, CompileError
from ferrule_lowering.iree.workarounds import timepoints
from fuzz import schedules
from scenarios import isolated
from support import assert_same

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


@pytest.mark.slow
def test_processes_can_race_for_one_entry(cache):
    code = "import ferrule as fr; assert fr.jit(lambda x: x + 1)(1.0) == 2"
    racers = [subprocess.Popen([sys.executable, "-W", "error", "-c", code]) for _ in range(3)]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert len(list(cache.iterdir())) == 2  # what was lowered, and the module


@isolated
def test_a_read_only_cache_still_serves(cache):
    fr.jit(double)(X)

    def refuse_writes(event, details):  # as permissions would, which do not bind root
        is_write = event == "os.utime" or (event == "open" and details[2] & os.O_WRONLY)
        if is_write and str(details[0]).startswith(str(cache)):
            raise OSError(errno.EROFS, "Read-only file system")

    sys.addaudithook(refuse_writes)
    with pytest.warns(UserWarning, match="Read-only file system"):
        assert fr.jit(lambda x: x + 1)(1.0) == 2
    toolchain.compiler_path = None
    np.testing.assert_array_equal(fr.jit(double)(X), 2 * X)


@isolated
def test_a_full_cache_is_a_warning_and_keeps_no_part_of_an_entry(cache):
    binary = fr.jit(double).compile(X)
    before = set(cache.iterdir())
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(binary) // 2, resource.RLIM_INFINITY))
    with pytest.warns(UserWarning, match="cannot be cached"):
        entries.write("0" * 64, binary)
    assert set(cache.iterdir()) == before


def test_the_cache_keeps_to_its_limit_what_was_used_last_and_what_is_not_ours(cache, monkeypatch):
    monkeypatch.setenv("FERRULE_CACHE_MEGABYTES", "0.1")
    cache.mkdir()
    (cache / "notes.txt").write_text("mine")
    for n in range(30):
        entries.write(key := f"{n:064x}", bytes(9968))
        os.utime(cache / key, (n, n))
        assert entries.read("0" * 64)
    entries.write("f" * 64, bytes(10**6))
    kept = {f"{n:064x}" for n in (0, *range(21, 30))}
    assert {path.name for path in cache.iterdir()} == {"notes.txt", *kept}


def test_processes_that_race_to_write_and_trim_read_whole_entries_or_none(monkeypatch):
    monkeypatch.setenv("FERRULE_CACHE_MEGABYTES", "0.3")
    code = """
from ferrule.compiler import cache
for n in [*range(5)] * 100:
    cache.write(f"{n:064x}", bytes([n]) * 10**5)
    assert cache.read(f"{4 - n:064x}") in (None, bytes([4 - n]) * 10**5)
"""
    racers = [subprocess.Popen([sys.executable, "-W", "error", "-c", code]) for _ in range(3)]
    assert [racer.wait() for racer in racers] == [0, 0, 0]


@pytest.mark.parametrize("name", ["FERRULE_CACHE_MEGABYTES", "FERRULE_COMPILE_TIMEOUT"])
def test_a_setting_that_is_no_number_is_named(name, monkeypatch):
    monkeypatch.setenv(name, "1G")
    with pytest.raises(ArgumentError, match=f"{name} must be a number"):
        fr.jit(double)(X)


@pytest.mark.parametrize(
    ("script", "message"),
    [("kill -SEGV $$", "crashed"), ("exec sleep 60", "ran past 0.5 s"), ("", "wrote no module")],
)
def test_a_compiler_that_crashes_or_hangs_raises(script, message, tmp_path, monkeypatch):
    monkeypatch.setenv("FERRULE_COMPILE_TIMEOUT", "0.5")
    use_compiler(script, tmp_path, monkeypatch)
    compiled = fr.jit(double)
    with pytest.raises(CompileError, match=message):
        compiled(X)
    monkeypatch.setattr(toolchain, "compiler_path", compiler_path)
    monkeypatch.delenv("FERRULE_COMPILE_TIMEOUT")
    np.testing.assert_array_equal(compiled(X), 2 * X)


def test_a_compiler_error_gives_the_users_line_and_a_reproducer(monkeypatch):
    monkeypatch.setattr("ferrule_lowering.decompose.functions.OWN_FUNCTIONS", {})

    def function(x):
        return np.sin(x) + 1  # without our own, Vulkan has none in float64

    with pytest.raises(CompileError, match=r"return np\.sin") as caught:
        fr.jit(function, target=fr.Target("vulkan", kernels=False)).compile(X.astype(np.float64))
    assert (
        "stablehlo.sine" in Path(re.search(r"\S+reproducer.mlir", str(caught.value))[0]).read_text()
    )


def test_a_dims_bounds_tell_modules_apart():
    specs = [fr.Spec(fr.Dim("n", max=most), "float32") for most in (4, 4000)]
    small, large = map(fr.jit(double).compile, specs)
    assert b"at most 4000" in large and b"at most 4000" not in small


def key(function, *args, donated=(), target="cpu"):
    return remembered._key(fr.program(function, *args), fr.Target(target), donated)


def test_the_key_holds_what_the_printer_leaves_out():
    n, long = fr.Dim("n"), np.arange(100.0)
    nans = np.uint32([0x7FC00000, 0x7FC00001]).view(np.float32)
    dims = [n, fr.Dim("n", min=2), fr.Dim("n", max=9), fr.Dim("n", min=0)]
    keys = [key(double, fr.Spec(size, "float32")) for size in dims]
    keys += [key(lambda x, c=c: np.where(x > 0, x, c), X) for c in (*nans, 0.0, -0.0)]
    keys += [key(lambda x, c=c: x * c, long) for c in (long, np.minimum(long, 98))]
    keys += [key(double, X, **more) for more in ({}, {"donated": [0]}, {"target": "vulkan"})]
    keys += [key(lambda renamed: renamed * 2, X), key(lambda x: {"named": x * 2}, X)]
    assert None not in keys and len(set(keys)) == len(keys)
    assert key(double, X) == key(lambda x: x * 2, X)

    loop = fr.program(lambda x: fr.while_loop(lambda c: c < 9, double, x), 1.0)
    (primitive,) = [each.primitive for each in loop.equations if each.primitive.programs]
    assert fingerprint(primitive) != fingerprint(dataclasses.replace(primitive, stacks=1))


def test_foreign_code_has_no_key_but_custom_rules_have():
    assert key(lambda x: fr.callback(np.sin, fr.Spec(3, "float32"), x), X) is None
    smooth = fr.custom_jvp(lambda x: (x * 2, lambda tangent: tangent))
    assert key(smooth, X) == key(smooth, X) is not None


@pytest.mark.parametrize(("size", "is_stored"), [(1000, True), (1001, False)])
def test_an_entry_is_stored_up_to_the_size_of_the_whole_cache(size, is_stored, monkeypatch):
    monkeypatch.setenv("FERRULE_CACHE_MEGABYTES", "0.001")
    entries.write("0" * 64, bytes(size - 32))  # its checksum counts too
    assert (entries.read("0" * 64) is not None) == is_stored


@pytest.mark.slow
def test_a_module_on_which_timepoint_elision_never_settles(vulkan, tmp_path, monkeypatch):
    def function(x, branch, limits):
        def spread(total):
            return np.broadcast_to(total.sum(), x.shape)

        def cosines(y):
            return spread(np.cos(y[2:0:-1, 2:0:-1]))

        def compared(y):
            return spread(fr.scan(lambda _, row: ((row != limits) * 1.0, None), y[0], y)[0])

        y, pullback = fr.vjp(lambda y: fr.switch(branch, [cosines, lambda y: y, compared], y), x)
        return pullback(y)[0][-2:]

    tries = mock.Mock(wraps=timepoints.first_printed)
    monkeypatch.setattr(timepoints, "first_printed", tries)
    specs = fr.Spec((fr.Dim("n", 2, 64), 5), "float64"), np.array(0), np.ones(5)
    with schedules.preferring("rows"):
        fr.export(function, *specs, path=tmp_path / "b", targets=vulkan, examples=())
    assert tries.called, "IREE no longer needs the second try"
    for branch in range(3):
        args = np.arange(20.0).reshape(4, 5) / 4, np.array(branch), np.ones(5)
        assert_same(fr.load(tmp_path / "b").main(*args), fr.program(function, *args)(*args), 1e-9)


def test_the_second_try_without_timepoint_elision_gives_a_right_module(monkeypatch):
    def fails_on_the_usual_way(text, command, target):
        if command[0] == compiler_path() and timepoints.RESUME not in command:
            raise CompileError(timepoints.CAUSE)
        return compile(text, command, target)

    def function(x):
        return fr.scan(lambda total, row: (np.sort(total + row), total * [1, 2, 4]), x[0], x)

    compile, x = toolchain._compile, np.arange(12.0).reshape(4, 3)[:, ::-1]
    monkeypatch.setenv("FERRULE_CACHE_MEGABYTES", "0")
    monkeypatch.setattr(toolchain, "_compile", fails_on_the_usual_way)
    assert_same(fr.jit(function)(x), fr.program(function, x)(x))

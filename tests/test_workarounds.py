"""Each workaround beside its reproducer: a program that is right with it, and wrong without it.

When one is right without it on a new IREE, the workaround can go.
"""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e8m0fnu

import ferrule as fr
from cases import BYTES, MASK, WHOLE, X, joined_after_a_branch
from conftest import require
from ferrule.errors import CompileError, ExecutionError
from ferrule.ops.indexing import Gather
from ferrule.trace.tracer import Tracer
from ferrule_lowering.iree import module
from ferrule_lowering.pipeline import PASSES
from fuzz.legalizations import switched_off
from support import assert_same, normal, slow

CPU = fr.Target("cpu", arch=fr.Target("cpu").arch, kernels=False)
VULKAN = fr.Target("vulkan", kernels=False)
YES, PLACES = np.array(True), np.array([2, 0])


def read_after_a_write(x, i):
    y = x * 2
    earlier = fr.at(np.concatenate([x, x]))[1:5].set(y)
    return fr.at(earlier * fr.at(y)[i].set(7)[0])[2:6].set(y)


def comparisons(x):
    wide = x.astype(np.int64)
    return x * (wide < 2) + 2 * x * (wide <= 2) + 4 * x * (wide > 2) + 8 * x * (wide >= 2)


def written_after_a_branch(p, x, count):
    passed = fr.cond(p, lambda same: same, np.flip, x)
    return fr.fori_loop(0, count, lambda i, y: fr.at(y)[i].set(1), passed) * passed


def two_conversions(x):
    means = np.mean(x.astype(float8_e8m0fnu), axis=-2, keepdims=True)
    return np.signbit(fr.vmap(lambda y: y - y.mT, 2)(means)).astype(np.complex64)


def updated_identity(x):
    eye = np.eye(12, dtype=np.float32, like=x)
    return fr.at(eye)[:5].set(x) @ fr.at(eye)[3:9].set(-x) @ eye


def unchecked_row(x, i):
    """Compiled code reads a row before it reports the failed check of its index."""
    return Tracer(Gather()(x.value, i.value))


def counts(i):
    return fr.at(np.zeros_like(i, shape=3))[i].add(1)


#: Each is (target, function, *arguments). A size of 9 or 70,001 is symbolic.
REPRODUCERS = {
    "aliases.protect_aliases": (CPU, read_after_a_write, normal(4, 4), PLACES),
    "aliases.protect_borrowed": (CPU, written_after_a_branch, YES, normal(9, 2), np.array(2)),
    "arithmetic.compare_without_signs": (VULKAN, comparisons, WHOLE),
    "arithmetic.convert_booleans_by_select": (CPU, np.multiply, MASK, X * np.nan),
    "arithmetic.divide_as_signed": (VULKAN, np.fmod, *[np.arange(1, 33, dtype=np.uint32).reshape(4, 8)] * 2),
    "arithmetic.guard_float_division": (VULKAN, lambda x: np.zeros_like(x) / x, np.float32([1, 0])),
    "arithmetic.reshape_unit_axes": (CPU, two_conversions, np.ones((5, 2, 1), np.float32)),
    "arithmetic.reverse_as_signed": (CPU, lambda x: x[::-1], BYTES),
    "arithmetic.subtract_by_adding": (CPU, lambda x: (x - x, x - (x + 0)), np.arange(9)),
    "buffers.copy_generated_targets": (CPU, updated_identity, normal(12)),
    "buffers.store_before_dynamic_reduction": (CPU, lambda x: np.ones_like(x).sum(1) * x[:, 0], normal(9, 2)),
    "buffers.store_bfloat16_constant": (VULKAN, lambda p: np.where(p, normal(7, dtype=bfloat16), 2), normal(7) > 0),
    "buffers.store_early_parts": (CPU, joined_after_a_branch, YES, X[0], X[1]),
    "buffers.store_single_element": (CPU, lambda x: (2 * x[1:2, None], x[1:2, None]), normal(4)),
    "dynamic_lengths.multiply_in_stages": (VULKAN, np.dot, *[np.ones(70_001, np.int32)] * 2),
    "dynamic_lengths.reduce_in_stages": (VULKAN, np.sum, np.ones(70_001, np.int32)),
    "dynamic_lengths.scatter_in_stages": (VULKAN, counts, np.arange(70_001) % 3),
    "indexing.clamp_gather": (CPU, unchecked_row, normal(4, 3), np.array(5)),
    "indexing.mask_scatter": (CPU, lambda x, i: fr.at(x)[i[0], i[1]].add(1, mode="drop"), normal(4, 4), np.array([[0, 1], [5, 2]])),
    "indexing.separate_update": (CPU, lambda x: fr.at(y := -x)[1:, 1:3].set(y[:-1, :2]), X),
    "reductions.multiply_in_stages": (VULKAN, np.dot, *[np.ones(70_000, np.int32)] * 2),
    "reductions.reduce_in_stages": (CPU, np.sum, np.full(2**22, 0.1, np.float32)),
}  # fmt: skip
#: It only saves IREE's time, which the benchmark's table `repeats` measures.
FOR_SPEED = {"submissions.split_submissions"}
#: The barriers of `finish_reads` happen to hide IREE's fault in these two reproducers.
HIDDEN_BY_FINISHED_READS = {"aliases.protect_aliases", "buffers.store_early_parts"}


def test_each_workaround_has_a_reproducer():
    rewrites = (each for row in PASSES for each in row.rewrites)
    assert {x.name for x in rewrites if ".workarounds." in x.module} == {*REPRODUCERS, *FOR_SPEED}


def assert_right(path, target, function, *args):
    symbolic = {9: fr.Dim("n", 0, 100), 70_001: fr.Dim("long")}
    specs = [fr.Spec([symbolic.get(n, n) for n in x.shape], x.dtype) for x in args]
    fr.export(function, *specs, path=path, targets=[target], examples=())
    placed = fr.device_put(args, target.name)
    with np.errstate(all="ignore"):
        assert_same(
            [fr.load(path).main(*placed), placed], [fr.program(function, *args)(*args), args]
        )


@pytest.mark.slow
@pytest.mark.parametrize("name", REPRODUCERS)
def test_the_reproducer_is_right_with_it_and_wrong_without_it(name, tmp_path, monkeypatch):
    monkeypatch.setenv("FERRULE_CACHE_DIR", str(tmp_path / "cache"))
    require(REPRODUCERS[name][0].name)
    if name in HIDDEN_BY_FINISHED_READS:
        monkeypatch.setattr(module, "finish_reads", lambda program: program)
    assert_right(tmp_path / "with", *REPRODUCERS[name])
    with switched_off(name), pytest.raises((AssertionError, CompileError, ExecutionError)):
        assert_right(tmp_path / "without", *REPRODUCERS[name])


def read_before_an_awaited_update(x):
    total, y = x.sum(0), fr.at(x)[3].set(-5)
    return total * y[: np.argmin(y.min(1))].sum(0), y


@pytest.mark.parametrize("is_on", [True, slow(False)])
def test_an_update_that_the_host_waits_for_overtakes_no_read(is_on, tmp_path, monkeypatch):
    """This workaround follows the table, as it must see which donated arrays are overwritten."""
    monkeypatch.setenv("FERRULE_CACHE_DIR", str(tmp_path))
    if not is_on:
        monkeypatch.setattr(module, "finish_reads", lambda program: program)
    x = np.abs(normal(300, 100))
    expected = fr.program(read_before_an_awaited_update, x)(x)[0]
    found = fr.jit(read_before_an_awaited_update, donate_argnums=0)(x)[0]
    assert np.allclose(found, expected, 1e-4) == is_on


@pytest.mark.parametrize("kernels", [True, slow(False)])
def test_a_donated_array_that_is_returned_is_not_updated_for_another_result(kernels):
    def function(x, y, i):
        return [
            each for z in (x, y) for each in (fr.at(z)[i].set(7) * 2, z.ravel() if z is y else z)
        ]

    args = normal(300, 100), normal(300, 100, seed=1), np.int64(3)
    jitted = fr.jit(function, target=fr.Target("cpu", kernels=kernels), donate_argnums=(0, 1))
    assert_same(jitted(*fr.device_put(args)), function(*args))

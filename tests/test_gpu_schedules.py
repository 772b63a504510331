"""A GPU's schedules are right, on the kernel interpreter and on any device that is here."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import ferrule as fr
import ferrule.numpy as fnp
from cases_gpu import CASES, LARGE, SYMBOLIC, at_sizes, narrow_product
from ferrule.compiler.lowering import lower_for
from ferrule.compiler.toolchain import compile_text
from ferrule_lowering.kernels.dispatch import Dispatch
from legalized import CUDA, VULKAN, Legalized
from support import (
    assert_same,
    assert_target_matches_interpreter,
    normal,
    slow,
    slow_except,
    together,
)

ALL = CASES | LARGE
QUICK = ["transpose", "columns", "float16 product", "recurrence", "few updates"]


def kinds(legal):
    found = (x.primitive.name for x in legal.program.walk() if isinstance(x.primitive, Dispatch))
    return {
        name.replace("side_by_side", "tile").removeprefix("thread_").removesuffix("_kernel")
        for name in found
    }


@pytest.mark.parametrize("name", slow_except(CASES, ALL))
def test_each_case_reaches_its_schedule_and_leaves_iree_nothing(name):
    function, args, kind = ALL[name]
    legal = Legalized(function, *args, machine=VULKAN)
    assert kind in kinds(legal)
    assert set(re.findall(r"stablehlo\.(\w+)", legal.text)) <= {
        "constant",
        "reshape",
        "broadcast_in_dim",
        "bitcast_convert",
        "optimization_barrier",
    }
    assert_same(legal(*args), fr.program(function, *args)(*args), 1e-4)


@pytest.mark.parametrize("machine", [CUDA, slow(VULKAN)], ids=lambda machine: machine.name)
@pytest.mark.parametrize("name", slow_except(QUICK, CASES))
def test_the_code_has_no_race_and_stays_in_bounds(name, machine):
    function, args, _ = CASES[name]
    found = Legalized(function, *args, machine=machine).by_kernel_code(*args)
    assert_same(found, fr.program(function, *args)(*args), 1e-4)


@pytest.mark.parametrize("name", slow_except(["elementwise"], SYMBOLIC))
def test_the_code_for_symbolic_sizes_too(name):
    function, shapes = SYMBOLIC[name]
    legal = Legalized(function, *(fr.Spec(shape, "float32") for shape in shapes), machine=CUDA)
    for m, n in (1, 1), (5, 67):
        args = at_sizes(shapes, m, n)
        assert_same(legal.by_kernel_code(*args, m=m, n=n), function(*args), 1e-4)


@pytest.fixture(params=["vulkan", *{"cuda"} & set(fr.available_targets())])
def gpu(request):
    return fr.Target(
        request.getfixturevalue("vulkan") if request.param == "vulkan" else "cuda", kernels=True
    )


@pytest.mark.parametrize("table", [CASES, slow(LARGE)], ids=["small", "large"])
def test_every_schedule_on_a_device(table, gpu):
    assert_target_matches_interpreter({name: row[:2] for name, row in table.items()}, gpu, 1e-4)


@pytest.mark.slow
def test_one_module_serves_any_size_also_past_65535_steps(gpu, tmp_path):
    exporter = fr.Exporter()
    for name, (function, shapes) in SYMBOLIC.items():
        specs = (fr.Spec(shape, "float32") for shape in shapes)
        exporter.add(name.replace(" ", "_"), function, *specs, examples=())
    exporter.save(tmp_path, gpu)
    model = fr.load(tmp_path)
    for name, (function, shapes) in SYMBOLIC.items():
        longest = 70_001 if name == "recurrence" else 2_200_001
        for sizes in (1, 1), (37, 131), (1, longest), (1100 if name == "product" else 70_001, 1):
            args = [x / 100 for x in at_sizes(shapes, *sizes)]
            expected = function(*(x.astype(np.float64) for x in args))
            found = getattr(model, name.replace(" ", "_"))(*args)
            assert_same(fr.tree.map(np.float64, found), expected, 1e-3, f"{name} {sizes}")


@pytest.mark.slow
def test_vulkans_validation_layer_finds_nothing(vulkan):
    layer = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LOADER_DEBUG": "layer"}
    command = [sys.executable, "-m", "pytest", "-qs", __file__, "-k", "every_schedule and vulkan"]
    run = subprocess.run(command, env=os.environ | layer, capture_output=True, text=True)
    assert "Insert instance layer" in run.stderr, "the validation layer is not installed"
    assert run.returncode == 0 and "Validation Error" not in run.stdout + run.stderr


@pytest.fixture(scope="module")
def ptx():
    function, arguments = together([row[:2] for row in ALL.values()])
    target = fr.Target("cuda", kernels=True)
    module = lower_for(fr.program(function, arguments), target).module
    binary = compile_text(module.text, target, module.flags)
    return [each.decode() for each in re.findall(rb"\.version \d[^\0]*", binary)]


@pytest.mark.slow
def test_cudas_code_has_wide_accesses_shuffles_and_tensor_cores(ptx):
    for instruction in (
        r"ld\.global\S*\.v4",
        r"st\.global\.v4",
        "shfl.sync",
        r"mma.sync\S*\.f16",
        r"mma.sync\S*\.bf16",
    ):
        assert re.search(instruction, "".join(ptx)), instruction


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs NVIDIA's assembler")
def test_each_kernel_for_cuda_assembles_with_no_spill(ptx, tmp_path):
    for text in ptx:
        (tmp_path / "kernel.ptx").write_text(text)
        command = ["ptxas", "--verbose", "--gpu-name=sm_80", "kernel.ptx"]
        report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert set(re.findall(r"(\d+) bytes spill", report.stderr)) == {"0"}


def test_float32_reaches_tensor_cores_only_on_request():
    x = normal(128, 128)

    def uses_them(function, *args, **options):
        return "mma.sync" in fr.lower(
            function, *args, target=fr.Target("cuda", kernels=True, **options)
        )

    assert uses_them(narrow_product, *[x.astype(np.float16)] * 2)
    assert not uses_them(narrow_product, x.astype(np.float16), x)
    assert not uses_them(narrow_product, *[x.astype(np.float16)] * 2, arch="sm_75")
    assert uses_them(np.matmul, x, x, products="bfloat16")
    with pytest.raises(fr.errors.TargetError, match="not one of float32"):
        fr.Target("cuda", products="int8")


def test_cuda_keeps_irees_kernels_unless_it_is_asked():
    assert "stream.executable" not in fr.lower(np.tanh, normal(9), target="cuda")
    assert "stream.executable" in fr.lower(
        np.tanh, normal(9), target=fr.Target("cuda", kernels=True)
    )


def test_vulkan_keeps_the_order_of_sums(vulkan):
    x, big = np.array([2.3, 7.6], np.float32), np.float32(1.5 * 2**23)
    assert_same(fr.jit(lambda x, b: (x + b) - b, target=vulkan)(x, big), (x + big) - big, 0)


@pytest.mark.parametrize("dtype", ["float32", slow("float64"), slow("float16"), slow("bfloat16")])
def test_vulkan_folds_no_arithmetic_with_a_constant_zero(vulkan, dtype):
    def with_zeros(x):
        zero, kept = x.dtype.type(0), np.where(x < 0, x, np.zeros_like(x))
        return x * zero, x * -zero, x - x, x + zero, zero / x, np.zeros((2, 4), dtype) @ x, kept

    x = np.array([np.inf, np.nan, -0.0, -1], dtype)
    with np.errstate(invalid="ignore"):
        pairs = zip(fr.jit(with_zeros, target=vulkan)(x), with_zeros(x), strict=True)
    assert all(str(np.float64(found)) == str(np.float64(expected)) for found, expected in pairs)


def test_vulkan_computes_no_zero_from_indices_or_pieces(vulkan):
    def with_zeros(x, whole):
        pieces = np.concatenate([np.ones_like(x), x]) - 1, np.pad(whole, 1).astype(x.dtype)
        others = 1 - fnp.eye(2, dtype=x.dtype), fnp.arange(3, dtype=x.dtype), *pieces
        return fnp.linspace(0, x[0], 5), [each * x[0] for each in others]

    args = np.float32([np.inf, 2]), np.int32([3])
    with np.errstate(invalid="ignore"):
        assert_same(fr.jit(with_zeros, target=vulkan)(*args), with_zeros(*args))

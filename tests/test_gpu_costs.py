"""Holds a GPU's schedules to their counts of kernels, threads, transactions and bank conflicts."""

import functools
import re
import subprocess

import pytest

import ferrule as fr
from cases_gpu import CASES, LARGE, layer_norm, pulled_back, softmax
from ferrule.compiler.lowering import lower_for
from ferrule.compiler.targets import flags
from ferrule.compiler.toolchain import compiler_path
from ferrule_lowering.codegen.traffic import Traffic
from ferrule_lowering.kernels.dispatch import Dispatch
from ferrule_lowering.kernels.gpu.loops import ThreadLoopKernel
from legalized import CUDA, VULKAN, Legalized
from libraries import ferrule_library
from support import normal, slow
from workloads import SIZES, WORKLOADS

DISPATCHES = {
    **{"softmax": 1, "layernorm": 1, "cumsum": 1, "conv": 1, "ode": 1, "newton": 1, "rnn": 2},
    **{"rnn_grad": 6, "conv_grad": 6, "mlp_step": 12, "block": 8, "block_grad": 30},
}


def launches(function, *args, machine=CUDA):
    """Each kernel's equation, and how it is started."""
    steps = Legalized(function, *args, machine=machine).program.walk()
    kernels = (each for each in steps if isinstance(each.primitive, Dispatch))
    return [(x, x.primitive.launch(*(y.spec for y in x.operands))) for x in kernels]


def workload(name, size="usual"):
    function, args = WORKLOADS[name](ferrule_library(), SIZES[size])
    return function, *args


@pytest.mark.parametrize("name", DISPATCHES)
def test_a_workload_takes_few_kernels(name):
    assert len(launches(*workload(name))) <= DISPATCHES[name]


@pytest.mark.parametrize("function", [softmax, functools.partial(layer_norm, gain=normal(512))])
def test_a_softmax_a_normalization_and_their_gradients_are_one_kernel(function):
    assert [len(launches(f, normal(64, 512))) for f in (function, pulled_back(function))] == [1, 1]


def assert_fills_132_multiprocessors(function, *args):
    """A kernel may have fewer workgroups only if none of its values has 512 elements for each.

    Values inside it count too, so a large reduction to a small result must be split.
    """
    for equation, launch in launches(function, *args):
        kernel = equation.primitive
        is_loop = isinstance(kernel, ThreadLoopKernel)
        steps = (kernel.loop.body if is_loop else kernel.body).walk()
        sizes = (x.spec.size for step in steps for x in step.results)
        assert launch.groups >= 132 or max(sizes, default=0) < 132 * 512, equation


@pytest.mark.slow
@pytest.mark.parametrize("name", WORKLOADS)
def test_a_kernel_fills_a_large_device_unless_its_work_is_small(name):
    assert_fills_132_multiprocessors(*workload(name, "tenfold"))


@pytest.mark.parametrize(
    "function",
    [lambda x: x[:, 0] @ x, lambda x: x.T.sum(1), lambda x: (x.T * 2).max(1), lambda x: x.sum(0)],
)
def test_columns_are_split_along_their_terms_however_the_sum_is_written(function):
    assert_fills_132_multiprocessors(function, fr.Spec((10_000, 2_000), "float32"))


def test_vulkans_limits_hold_at_any_size():
    x = fr.Spec((2**15, 2**15), "float32")
    for _, launch in launches(
        lambda x: (x + 1, x.T * 2, x @ x, softmax(x), x.sum(0)), x, machine=VULKAN
    ):
        shared = (each for each in launch.kernel.buffers if each.space == "workgroup")
        assert launch.groups <= 65535 and launch.kernel.threads <= 128
        assert sum(each.size * each.dtype.itemsize for each in shared) <= 16384


def traffic_of(function, *args):
    Legalized(function, *args, machine=CUDA).by_kernel_code(*args, traffic=(traffic := Traffic()))
    return traffic


@pytest.mark.parametrize(
    ("function", "shapes", "passes"),
    [
        (lambda x: x + 1, [(8448,)], 2),
        (lambda x: x.T + 1, [(96, 96)], 2),
        slow(lambda x: x.sum(0), [(144, 64)], 1),
        slow(lambda x: x.sum(1), [(9, 1024)], 1),
        slow(softmax, [(9, 1024)], 3),
        slow(lambda x, y: x @ y, [(16, 512), (512, 32)], 4),
        slow(lambda x, y: x.T @ y.T, [(512, 16), (32, 512)], 4),
    ],
)
def test_no_byte_moves_needlessly_and_no_bank_is_contended(function, shapes, passes):
    args = [normal(*shape) for shape in shapes]
    traffic = traffic_of(function, *args)
    assert traffic.transferred_bytes <= 1.1 * passes * args[0].nbytes
    assert traffic.worst_conflict <= len(args)


def test_elementwise_work_moves_16_bytes_for_each_thread():
    traffic = traffic_of(lambda x: x + 1, normal(8448))
    assert traffic.transferred_bytes == 32 * 16 * traffic.requests


def test_a_strided_read_shows_in_the_count():
    assert traffic_of(lambda x: x[::8] + 1, x := normal(2**17)).transferred_bytes > x.nbytes


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["softmax", "softmax of a few", "attention", "normalization's gradient"]
)
def test_the_bound_on_a_threads_steps_holds(name):
    function, args, _ = CASES[name]
    bound = max(getattr(x.primitive, "steps", 0) for x, _ in launches(function, *args))
    assert 0 < traffic_of(function, *args).most_steps <= bound


def compiled_to(phase, name, function, *args, more_flags=()):
    target = fr.Target(name, kernels=True)
    module = lower_for(fr.program(function, *args), target).module
    command = [compiler_path(), "-", *flags(target), *{*module.flags, *more_flags}]
    command.append(f"--compile-to={phase}")
    run = subprocess.run(command, input=module.text, capture_output=True, text=True, check=True)
    return run.stdout


@pytest.mark.parametrize("name", ["vulkan", slow("cuda")])
def test_a_call_is_one_submission_and_reads_nothing_back(name):
    host = compiled_to("hal", name, pulled_back(softmax), normal(64, 512))
    assert host.count("hal.device.queue.execute") == 1 and "hal.buffer.load" not in host


def test_vulkan_moves_16_bytes_at_once_and_casts_no_pointer():
    arrays = normal(8203), fr.Spec((fr.Dim("n"),), "int32")
    code = compiled_to("executable-targets", "vulkan", lambda x, y: (x + 1, y + 1), *arrays)
    for access in "Load", "Store":
        widths = re.findall(rf'spirv\.{access} "StorageBuffer" .*: (vector\S+)', code)
        assert set(widths) == {"vector<4xf32>", "vector<4xi32>"}
    assert not re.search(r"spirv\.Bitcast .*spirv\.ptr", code)


@pytest.mark.parametrize(("name", "alignment"), [("vulkan", 256), slow("cuda", 16)])
def test_every_binding_is_aligned_though_the_rows_of_a_stack_are_not(name, alignment):
    # Without this flag, IREE moves the offsets of bindings into the kernels.
    unmerged = ["--iree-scheduling-optimize-bindings=false"]
    function, args, _ = LARGE["rows at odd offsets"]
    commands = compiled_to("stream", name, function, *args, more_flags=unmerged)
    offsets = set(re.findall(r"\b(?:ro|rw|wo) %\w+\[%(\w+) for", commands))
    assert "cf.br" in commands and offsets
    assert all(each[0] == "c" and int(each[1:]) % alignment == 0 for each in offsets)

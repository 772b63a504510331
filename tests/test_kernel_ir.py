"""The kernel IR: generated code on its interpreter, and the faults that its checkers must find."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import ferrule as fr
from ferrule.dtypes import FLOAT32, INT32
from ferrule.errors import VerificationError
from ferrule.ops.pointwise import add
from ferrule.spec import Spec
from ferrule.trace.running import stage
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.interpreter import interpret
from ferrule_lowering.codegen.printer import show
from ferrule_lowering.codegen.verifier import verify
from ferrule_lowering.kernels.dispatch import Dispatch, Launch
from legalized import CPU, CUDA, VULKAN, Legalized
from support import assert_compiles_for_cuda, assert_same, normal, operations, slow_except
from test_kernels import gated, gated_arguments, pendulum
from test_row_kernels import calls_at, normalized, squares

AVX512 = replace(CPU, arch="x86-64-v4", vector_bytes=64, vector_registers=32)


def assert_code_is_right(function, args, kernel, machine=CPU, specs=None, **sizes):
    legal = Legalized(function, *specs or args, machine=machine)
    assert f"{kernel}_kernel" in operations(legal.program)
    assert_same(legal.by_kernel_code(*args, **sizes), fr.program(function, *args)(*args), 2e-4)


@pytest.mark.parametrize(
    "name", slow_except(["softmax", "running", "scatters"], calls_at(4, 40, 64, float))
)
def test_the_code_of_row_kernels_is_right(name):
    assert_code_is_right(*calls_at(4, 41, 67, np.float32)[name], AVX512)


@pytest.mark.parametrize("layout", ["bmk,bkn->bmn", "bkm,bkn->bmn", "bmk,bnk->bmn"])
@pytest.mark.parametrize(
    "sizes", slow_except([(1, 43, 41, 45)], [(1, 43, 41, 45), (2, 3, 300, 530)])
)
def test_the_code_of_products_is_right(layout, sizes):
    size = dict(zip("bmkn", sizes, strict=True))
    args = [normal(*map(size.get, term)) for term in layout[:7].split(",")]
    assert_code_is_right(lambda x, y: np.einsum(layout, x, y), args, "matmul", AVX512)


def test_the_code_of_loops_is_right():
    gradient = fr.grad(lambda *args: np.sum(gated(*args)[0] ** 2), (0, 2, 3))
    assert_code_is_right(gradient, gated_arguments(5, 19, 3, np.float32), "loop")
    assert_code_is_right(fr.vmap(pendulum), [normal(301, 2), normal(301)], "loop", AVX512)
    assert_code_is_right(pendulum, [normal(2), np.float32(0.1)], "thread_loop", VULKAN)

    def nested(x):
        halve = lambda y: fr.while_loop(lambda y: y.max() > 1, lambda y: y / 2, y)
        return fr.scan(lambda y, row: (fr.cond(row[0] > 0, halve, np.exp, y + row), y), x[0], x)

    assert_code_is_right(nested, [normal(6, 5)], "loop")


@pytest.mark.parametrize("count", [0, 1, 11])
def test_the_code_stays_in_bounds_at_any_run_time_size(count):
    def function(x, gain, table):
        return fr.grad(squares(normalized), (0, 1))(x, gain), x @ table

    args = normal(count, 100), normal(100), normal(100, 21)
    specs = fr.Spec((fr.Dim("n", min=0), 100), "float32"), *args[1:]
    assert_code_is_right(function, args, "row", specs=specs, n=count)


def copying(body, groups=1, threads=1):
    """A kernel from 8 floats to 8. `body` has those, and memory of its own in each space."""
    code = Code(CPU)
    x, y = code.buffer("operand", FLOAT32, 8), code.buffer("result", FLOAT32, 8)
    own = {
        space: code.buffer(space, FLOAT32, 8, code.group * 8)
        for space in ("stack", "scratch", "workgroup")
    }

    def move(source, start, target, place, width=1):
        code.store(target, Index.of(place), code.load(source, Index.of(start), width))

    body(code, move, x, y, own)
    return code.finished("copy", groups, threads)


def run(kernel):
    verify(kernel)
    return interpret(kernel, [], [np.arange(8, dtype="f4")], [Spec([8], FLOAT32)], 32)[0].tolist()


def reversed_through_workgroup_memory(waits):
    def body(code, move, x, y, own):
        move(x, code.thread, own["workgroup"], code.thread)
        waits(code)
        move(own["workgroup"], Index(7) - code.thread, y, code.thread)

    return body


def barrier(code):
    code.append(ir.Barrier())


def barrier_for_half(code):
    with code.when(code.test("within", code.thread, 4)):
        barrier(code)


def overwritten_while_read(code, move, x, y, own):
    reversed_through_workgroup_memory(barrier)(code, move, x, y, own)
    move(x, 0, own["workgroup"], code.thread)


def through_a_neighbours_result(code, move, x, y, own):
    move(x, code.group * 4, y, code.group * 4, 4)
    move(y, 0, own["stack"], 0)


FAULTS = {
    "reaches 5 to 9, outside 8": (lambda code, move, x, y, own: move(x, 5, y, 0, 4), 1, 1),
    "reaches -1 to 0": (lambda code, move, x, y, own: move(x, 0, y, -1), 1, 1),
    "reads unwritten memory at 0": (lambda code, move, x, y, own: move(own["stack"], 0, y, 0, 8), 1, 1),
    "reads unwritten memory at 7": (reversed_through_workgroup_memory(lambda code: None), 1, 8),
    r"nothing writes b3\[7\]": (lambda code, move, x, y, own: move(x, 0, y, 0, 7), 1, 1),
    "another workgroup has written otherwise": (lambda code, move, x, y, own: move(x, code.group, y, 0), 2, 1),
    "reads what another workgroup writes": (through_a_neighbours_result, 2, 1),
    "another thread has written otherwise": (lambda code, move, x, y, own: move(x, code.thread, own["scratch"], 0), 1, 2),
    "reads what another thread writes|writes what another thread reads": (overwritten_while_read, 1, 8),
    "only some threads of a workgroup reach a barrier": (lambda code, *_: barrier_for_half(code), 1, 8),
    "bytes 32 to 64 of scratch": (lambda code, move, x, y, own: move(x, 0, own["scratch"], 0), 2, 1),
    "divides -1 by 2": (lambda code, *_: code.on_indices("divide", code.group - 1, 2), 1, 1),
    "do not fit": (lambda code, move, x, y, own: move(y, 0, x, 0), 1, 1),
    "has operands that do not fit": (lambda code, *_: code.apply(add, code.constant(1, INT32), code.constant(1, FLOAT32)), 1, 1),
}  # fmt: skip


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_kernel_is_refused(message):
    with pytest.raises(VerificationError, match=message):
        run(copying(*FAULTS[message]))


def test_a_value_is_visible_only_in_its_block_and_is_defined_once():
    def leaking(code, move, x, y, own):
        with code.when(code.test("equal", code.group, 0)):
            value = code.load(x, Index(), 8)
        code.store(y, Index(), value)

    with pytest.raises(VerificationError, match="not visible"):
        verify(copying(leaking))
    kernel = copying(lambda code, move, x, y, own: move(x, 0, y, 0, 8))
    with pytest.raises(VerificationError, match="a second time"):
        verify(replace(kernel, body=[*kernel.body] * 2))


def test_a_barrier_orders_threads_and_workgroups_may_write_the_same_bits():
    kernel = copying(reversed_through_workgroup_memory(barrier), groups=2, threads=8)
    assert run(kernel) == [7, 6, 5, 4, 3, 2, 1, 0]
    assert show(kernel).splitlines()[-5:] == [
        "  v7: f32 = b2[thread]",
        "  b6[thread] = v7",
        "  barrier",
        "  v8: f32 = b6[-1*thread + 7]",
        "  b3[thread] = v8",
    ]


@dataclass(frozen=True)
class RowSums(Dispatch):
    """A workgroup adds up each row, by halves, with a thread for each element."""

    def infer(self, x):
        return Spec(x.shape[:1], x.dtype)

    def evaluate(self, x):
        return x.sum(1)

    def launch(self, spec):
        code, (rows, width) = Code(self.machine), spec.shape
        x, y = code.buffer("operand", FLOAT32, spec.size), code.buffer("result", FLOAT32, rows)
        sums, own = code.buffer("workgroup", FLOAT32, width), code.thread
        code.store(sums, own, code.load(x, code.group * width + own))
        for half in (width >> n for n in range(1, width.bit_length())):
            barrier(code)
            with code.when(code.test("within", own, half)):
                code.store(
                    sums, own, code.apply(add, *(code.load(sums, own + n) for n in (0, half)))
                )
        with code.when(code.test("equal", own, 0)):
            code.store(y, code.group, code.load(sums, own))
        return Launch(code.finished("sums", rows, width), ())


def test_threads_and_barriers_run_on_vulkan_as_on_the_interpreter(vulkan):
    def function(x, machine=VULKAN):
        return stage(lambda x: [RowSums(machine=machine)(x)], [x])[0]

    x = normal(3, 64)
    interpreted = Legalized(function, x, machine=VULKAN).by_kernel_code(x)
    assert_same(interpreted, x.sum(1))
    np.testing.assert_array_equal(fr.jit(function, target=vulkan)(x), interpreted)
    assert_compiles_for_cuda(lambda x: function(x, CUDA), x)

"""On a GPU, the batch elements of a loop stay independent although their steps index and check."""

from functools import partial
from unittest import mock

import numpy as np
import pytest

import ferrule as fr
from cases_batched_loops import (
    BATCHED_LOOPS,
    STARTS,
    TABLE,
    chain_lengths,
    record_chain_lengths,
    walk_and_record,
)
from ferrule.control.loop import Loop
from ferrule.errors import CheckError
from ferrule_lowering.codegen.traffic import Traffic
from ferrule_lowering.kernels.gpu.resumable_loops import ResumableLoopKernel
from ferrule_lowering.kernels.loop import LoopKernel
from legalized import CPU, CUDA, PLAIN_CPU, Legalized
from support import assert_same, normal


def loops_of(function, *args):
    steps = Legalized(function, *args, machine=CUDA).program.walk()
    return [x for x in steps if isinstance(x.primitive, Loop | LoopKernel | ResumableLoopKernel)]


@pytest.mark.parametrize("name", BATCHED_LOOPS)
def test_a_large_batch_is_one_kernel_with_a_thread_for_each_element(name):
    function, args, _ = BATCHED_LOOPS[name]
    specs = (fr.Spec((2**17, *x.shape[1:]), x.dtype) if len(x) == 140 else x for x in args)
    (loop,) = loops_of(function, *specs)
    launch = loop.primitive.launch(*(x.spec for x in loop.operands))
    assert launch.groups * launch.kernel.threads == 2**17


def repeated(step):
    return lambda row, i: fr.fori_loop(0, 9, lambda _, row: step(row, i), row).sum()


scaled_by_own = repeated(lambda row, i: np.tanh(row * row[i]))
turned_by_sign = repeated(
    lambda row, i: fr.cond(row[0] > 0, lambda: row @ np.tri(4) / 2, lambda: -row @ np.tri(4).T / 3)
)
counted_twice = repeated(lambda row, i: fr.at(np.tanh(row))[np.stack([i, i // 2])].add(1))


def in_groups(rows, i):
    size = min(len(rows) // 2, 256)
    return fr.vmap(fr.vmap(counted_twice))(rows.reshape(-1, size, 4), i.reshape(-1, size))


TRANSFORMED = {
    "the gradient of a vmap": fr.grad(lambda rows, i: fr.vmap(scaled_by_own)(rows, i).sum()),
    "a vmap of a gradient": fr.vmap(fr.grad(turned_by_sign)),
    "two vmaps": in_groups,
}


@pytest.mark.parametrize("name", TRANSFORMED)
def test_other_transforms_leave_no_loop_to_the_host(name):
    function = TRANSFORMED[name]
    loops = loops_of(function, fr.Spec((2**17, 4), "float64"), fr.Spec((2**17,), "int32"))
    assert loops and not any(isinstance(each.primitive, Loop) for each in loops)
    args = normal(6, 4).astype(np.float64), STARTS[:6] % 4
    found = Legalized(function, *args, machine=CUDA).by_kernel_code(*args)
    assert_same(found, fr.program(function, *args)(*args), 1e-12)


@pytest.mark.slow
def test_a_call_of_nested_loops_stays_within_the_limit_on_a_threads_steps():
    def each(row):
        def step(_, row):
            return fr.while_loop(lambda y: y.sum() < 0, lambda y: np.roll(y, 1) + 1, row - 90)

        return fr.fori_loop(0, 9, step, row)

    x, traffic = np.zeros((2, 30), np.int32), Traffic()
    with mock.patch("ferrule_lowering.kernels.gpu.loops.MOST_STEPS", 4000):
        legal = Legalized(fr.vmap(each), x, machine=CUDA)
        assert_same(legal.by_kernel_code(x, traffic=traffic), x)
    assert 400 < traffic.most_steps < 4000


def test_the_size_of_a_shared_table_does_not_matter():
    specs = fr.Spec((2**24,), "int32"), fr.Spec((2**17,), "int32")
    for name in "nested chains", "branches in a while", "whiles in a while":
        (loop,) = loops_of(BATCHED_LOOPS[name][0], *specs)
        assert isinstance(loop.primitive, ResumableLoopKernel)


def test_a_branch_written_for_the_whole_batch_runs_for_every_element():
    def function(x):
        def step(_, x):
            return x + fr.cond(
                (x > 5).any(), lambda: fr.fori_loop(0, 9, lambda _, y: y + 1, x), lambda: 0 * x
            )

        return fr.fori_loop(0, 9, step, x)

    x = np.int32([7, -3, 0])
    assert_same(Legalized(function, x, machine=CUDA).by_kernel_code(x), function(x))


@pytest.mark.parametrize("function", [chain_lengths, walk_and_record, record_chain_lengths])
def test_one_index_out_of_range_fails_the_call(function):
    table = np.where(np.arange(50) == TABLE[49], 70, TABLE).astype(np.int32)
    args = table, STARTS[20:50]
    for run in fr.program(function, *args), Legalized(function, *args, machine=CUDA).by_kernel_code:
        with pytest.raises(IndexError):
            run(*args)


def test_an_element_that_has_stopped_fails_no_check():
    starts = np.int32([-99, 7, 49, -51])
    found = Legalized(chain_lengths, TABLE, starts, machine=CUDA).by_kernel_code(TABLE, starts)
    assert_same(found, fr.program(chain_lengths, TABLE, starts)(TABLE, starts))


def to_zero_by(step, x):
    return fr.while_loop(lambda x: x > 0, step, x)


def nine_times(step, x):
    return fr.fori_loop(0, 9, lambda _, x: step(x), x)


def unless_five(step, x):
    return fr.cond(x != 5, partial(nine_times, step), lambda x: x - 1, x)


def counted_down(loop):
    def step(x):
        fr.check(x != 10, "ten")
        fr.check(x != 20, "twenty")
        return x - 1

    return fr.vmap(lambda x: loop(step, x))


@pytest.mark.parametrize(
    "function",
    [
        counted_down(to_zero_by),
        counted_down(nine_times),
        counted_down(lambda step, x: nine_times(partial(to_zero_by, step), x)),
        counted_down(lambda step, x: to_zero_by(partial(unless_five, step), x)),
    ],
)
def test_the_check_that_fails_first_is_reported(function):
    legal = Legalized(function, fr.Spec((3,), "int32"), machine=CUDA)
    for starts, message in ([13, 22, 9], "twenty"), ([12, 23, 9], "ten"), ([22, 12, 9], "ten"):
        with pytest.raises(CheckError, match=message):
            legal.by_kernel_code(np.int32(starts))


@pytest.mark.slow
def test_a_failed_check_stops_an_element_that_would_never_end(vulkan):
    run, starts = fr.jit(chain_lengths, target=vulkan), np.int32([2, 1])
    assert_same(run(np.int32([0, 0, 1]), starts), np.int64([2, 1]))
    with pytest.raises(IndexError):
        run(np.int32([0, 1, 9]), starts)


def test_a_failed_check_stops_an_inner_loop_of_another_element():
    def each(x):
        def step(_, x):
            fr.check(x != 4, "four")
            return fr.cond(x < 0, lambda: to_zero(x), lambda: x - 1)

        return fr.fori_loop(0, 9, step, x)

    legal = Legalized(fr.vmap(each), x := np.float32([-1, 4]), machine=CUDA)
    with pytest.raises(CheckError, match="four"):
        legal.by_kernel_code(x)


def test_a_checked_loop_leaves_an_inner_loop_over_another_batch_its_kernel():
    def function(table, few, starts):
        def step(_, few):
            return table[few] + chain_lengths(table, starts + few[0]).sum().astype(few.dtype)

        return fr.fori_loop(0, 9, step, few)

    *_, inner = loops_of(function, TABLE, STARTS[:3], fr.Spec((2**17,), "int32"))
    assert isinstance(inner.primitive, ResumableLoopKernel)


def test_a_loop_with_many_carries_is_still_one_kernel():
    def each(*carries):
        return fr.while_loop(lambda s: s[0] > 0, lambda s: tuple(x - s[-1] for x in s), carries)

    (loop,) = loops_of(fr.vmap(each), *[fr.Spec((2**17,), "int32")] * 14)
    assert isinstance(loop.primitive, ResumableLoopKernel)


def test_a_stopped_element_does_not_make_the_batch_take_a_branch():
    def each(x, shared):
        def step(x):
            return fr.cond(x < 0, lambda: x + to_zero(shared), lambda: x - 1)

        return fr.while_loop(lambda x: x > 0, step, x)

    function, args = fr.vmap(each, (0, None)), (np.float32([2, -1]), np.float32(-1))
    assert_same(Legalized(function, *args, machine=CUDA)(*args), np.float32([0, -1]))


@pytest.mark.slow
def test_a_check_on_another_batch_is_not_lost_to_a_slow_element():
    def checked(y):
        fr.check(y != 4, "four")
        return y - 1

    def function(columns, shared):
        def step(n, columns):
            columns = columns + fr.vmap(to_zero)(columns.max(0))
            return columns + fr.vmap(partial(to_zero_by, checked))(shared + n).sum()

        return fr.fori_loop(0, 9, step, columns)

    args = np.int64([[400, 0], [0, 0], [0, 0]]), np.int64([0, 1, 2, 1, 0])
    with pytest.raises(CheckError, match="four"):
        Legalized(function, *args, machine=CUDA).by_kernel_code(*args)


def test_a_table_that_is_computed_before_the_loop_is_not_copied_to_each_thread():
    def function(table, starts):
        return chain_lengths(np.maximum(table - 1, 0), starts)

    specs = fr.Spec((fr.Dim("n"),), "int32"), fr.Spec((8,), "int32")
    found = Legalized(function, *specs, machine=CUDA).by_kernel_code(TABLE, STARTS[40:48], n=50)
    assert_same(found, fr.program(function, *specs)(TABLE, STARTS[40:48]))


def test_a_check_that_all_elements_share_fails_for_an_empty_batch_too():
    def function(table, starts):
        return fr.scan(lambda j, i: (table[j] + table[i], None), starts, table)[0]

    legal = Legalized(function, TABLE, fr.Spec((fr.Dim("n", min=0),), "int32"), machine=CUDA)
    with pytest.raises(IndexError):
        legal.by_kernel_code(TABLE + 9, STARTS[:0], n=0)


def masked_by_hand(change):
    def step(state):
        active, x = state
        return active & (x > 0), np.where(active, change(active, x), x)

    return lambda x: fr.while_loop(lambda state: state[0].any(), step, (x > 0, x))[1]


def test_a_step_that_counts_its_mask_sees_the_whole_batch():
    function, x = masked_by_hand(lambda active, x: x - active.sum()), np.arange(20) * 7
    assert_same(Legalized(function, x, machine=CUDA).by_kernel_code(x), function(x))


def test_a_check_written_for_the_whole_batch_covers_stopped_elements():
    def change(active, x):
        fr.check(x > -5, "too low")
        return x - 1

    with pytest.raises(CheckError, match="too low"):
        Legalized(masked_by_hand(change), x := np.int32([3, -9]), machine=CUDA).by_kernel_code(x)


def to_zero(x):
    return fr.while_loop(lambda x: x != 0, lambda x: x - 1, x)


@pytest.mark.parametrize("machine", [CPU, PLAIN_CPU, CUDA], ids=["cpu", "plain", "cuda"])
@pytest.mark.parametrize(
    "loop",
    [
        lambda x: to_zero(x[0]),
        fr.vmap(to_zero),
        lambda x: fr.scan(lambda total, y: (total + to_zero(y), None), x[0], x)[0],
        lambda x: fr.cond(x[1] > 0, to_zero, lambda y: y, x[0]),
    ],
    ids=["alone", "batched", "in a scan", "in a branch"],
)
def test_a_loop_that_would_never_end_is_not_started_after_a_failed_check(loop, machine):
    def function(x):
        fr.check(x >= 0, "negative")
        return loop(x)

    legal = Legalized(function, good := np.float32([3, 2]), machine=machine)
    assert_same(legal.by_kernel_code(good), fr.program(function, good)(good))
    with pytest.raises(CheckError, match="negative"):
        legal.by_kernel_code(np.float32([-1, 2]))


@pytest.mark.slow
def test_the_result_of_a_batched_loop_starts_another_loop(vulkan):
    def function(table, starts, count):
        lengths = chain_lengths(table, starts)
        return fr.fori_loop(0, count, lambda i, total: total * i + lengths, lengths)

    args = TABLE, STARTS, np.array(3)
    assert_same(fr.jit(function, target=vulkan)(*args), fr.program(function, *args)(*args))


def test_a_check_before_eigenvalues_leaves_their_kernel_as_it_is():
    def function(x, i, matrix):
        return x[i], np.linalg.eigvalsh(matrix)

    args = np.ones(5), np.array([1, 2]), np.diag(np.arange(17.0)) + 1
    assert_same(Legalized(function, *args)(*args), function(*args), 1e-9)

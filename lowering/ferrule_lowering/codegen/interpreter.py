"""Runs a kernel with NumPy, one thread at a time, from one barrier to the next.

It detects out-of-bounds and misaligned accesses, reads of unwritten memory, races between
workgroups or threads, and barriers that only some threads reach.
"""

import itertools
import random
from collections.abc import Iterator, Sequence

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import NumPyArray
from ferrule.errors import VerificationError
from ferrule.spec import Spec, static
from ferrule_lowering.codegen import ir, warps
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.memory import CheckedMemory, Scratch
from ferrule_lowering.codegen.thread import Thread
from ferrule_lowering.codegen.traffic import Traffic


def interpret(
    kernel: ir.Kernel,
    indices: Sequence[int],
    operands: Sequence[NumPyArray],
    results: Sequence[Spec],
    scratch_bytes: int = 0,
    traffic: Traffic | None = None,
) -> list[NumPyArray]:
    """Runs a kernel and returns its updated operands, then its results.

    The kernel must write every element of the results. Its buffers hold booleans as integers.
    `traffic` records each access and each loop iteration.
    """
    given, scratch = dict(zip(kernel.indices, indices, strict=True)), Scratch(scratch_bytes)
    groups = Index.of(kernel.groups).evaluate(given)
    arrays = [np.array(x, order="C") for x in operands]
    arrays += [np.zeros(static(spec.shape), spec.dtype) for spec in results]
    kinds = [x.dtype for x in arrays]
    arrays = [
        x.astype(buffer.dtype) if x.dtype == dtypes.BOOL else x
        for buffer, x in zip(kernel.bindings, arrays, strict=True)
    ]
    bound = {
        buffer.number: CheckedMemory(
            x.reshape(-1).view(buffer.dtype),
            buffer.space == "operand",
            groups,
            kernel.threads,
        )
        for buffer, x in zip(kernel.bindings, arrays, strict=True)
    }
    for buffer in kernel.bindings:
        bound[buffer.number].is_written |= buffer.space == "updated"
    with np.errstate(all="ignore"):
        for group in range(groups):
            shared = dict(bound)
            values = ({**given, ir.GROUP: group, ir.THREAD: n} for n in range(kernel.threads))
            threads = [Thread(kernel, each, shared, scratch, traffic) for each in values]
            _run_group(kernel, threads, shared)
    for number, memory in bound.items():
        if not memory.is_written.all():
            first = memory.is_written.argmin()
            raise VerificationError(f"{kernel.name}: nothing writes b{number}[{first}]")
    written = zip(arrays, kinds, kernel.bindings, strict=True)
    return [x.astype(kind, copy=False) for x, kind, each in written if each.space != "operand"]


def _run_group(
    kernel: ir.Kernel, threads: Sequence[Thread], shared: dict[int, CheckedMemory]
) -> None:
    """Runs one workgroup, varying the order of its threads from one barrier to the next."""
    running = [thread.run(kernel.body) for thread in threads]
    waits: ir.Statement = ir.Barrier()
    for order in _orders(len(threads), threads[0].agent[0]):
        if isinstance(waits, ir.Barrier):
            for memory in shared.values():
                memory.synchronize()
        first, *others = (next(running[n], None) for n in order)
        if any(barrier is not first for barrier in others):
            raise VerificationError(
                f"{kernel.name}: only some threads of a workgroup reach a barrier"
            )
        if first is None:
            return
        if isinstance(waits := first, ir.Exchange | ir.TensorProduct):
            for start in range(0, len(threads), ir.WARP):
                warps.run(waits, [thread.values for thread in threads[start : start + ir.WARP]])


def _orders(count: int, seed: int) -> Iterator[Sequence[int]]:
    for turn in itertools.count(seed):
        forward = range(count)
        is_shuffled = turn % 3 == 2 and count > 2
        yield (
            random.Random(turn).sample(forward, count) if is_shuffled else forward[:: (-1) ** turn]
        )

"""Runs the kernels of a legalized program without a compiler."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.base import Operation
from ferrule.ops.shape import zeros
from ferrule.spec import Spec, static
from ferrule.trace.builder import bind
from ferrule_lowering.codegen.interpreter import interpret
from ferrule_lowering.codegen.ir import Kernel
from ferrule_lowering.codegen.traffic import Traffic
from ferrule_lowering.codegen.verifier import verify
from ferrule_lowering.kernels.dispatch import Dispatch
from ferrule_lowering.kernels.gpu.resumable_loops import ResumableLoopKernel
from ferrule_lowering.rules import on, run_pass


@dataclass(frozen=True)
class _KernelCode(Operation):
    kernel: Kernel = field(repr=False)
    sizes: tuple[Size, ...]
    scratch_bytes: Size
    results: tuple[Spec, ...]
    traffic: Traffic | None = field(repr=False)
    multiple_results = True

    def infer(self, *operands: Spec) -> list[Spec]:
        return list(self.results)


@dataclass(frozen=True)
class _Interpreted(_KernelCode):
    ties: tuple[tuple[int, int], ...] = field(repr=False)

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        ties = dict(self.ties)
        fresh = [n for n in range(len(self.results)) if n not in ties]
        specs = [self.results[n] for n in fresh]
        found = interpret(
            self.kernel, static(self.sizes), operands, specs, int(self.scratch_bytes), self.traffic
        )
        by_position = dict(zip(sorted(ties, key=ties.__getitem__) + fresh, found, strict=True))
        return [by_position[n] for n in range(len(found))]


@dataclass(frozen=True)
class _Resumed(_KernelCode):
    """Calls a `Resumable` kernel as the host does, but also resumes it early, to test that."""

    flags: int
    arrays: tuple[Spec, ...]

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        _, most, *sizes = static(self.sizes)
        # The host's buffers start uninitialized, so zeros here could hide a missing write.
        arrays = [np.full(static(x.shape), 77).astype(x.dtype) for x in self.arrays]
        # A device's first call is made in three parts.
        parts = [1, 4, most - 5] if most > 5 else [most]
        for calls, passes in enumerate(itertools.chain(parts, itertools.repeat(most)), 1):
            indices = [int(calls > 1), passes, *sizes]
            given = [*operands, *[np.array(False)] * self.flags, *arrays]
            if self.traffic:
                self.traffic.begin_call(self.kernel)
            found = interpret(
                self.kernel, indices, given, [], int(self.scratch_bytes), self.traffic
            )
            (is_unfinished, *failed), arrays = chunks(found, self.flags)
            if not is_unfinished or (any(failed) and calls >= len(parts)):
                break
        return arrays[: len(self.results)]


def _resumed(primitive: ResumableLoopKernel, traffic: Traffic | None, *operands: Var) -> list[Var]:
    (kernel, sizes, scratch_bytes, _), flags, arrays = primitive.resumable()
    verify(kernel)
    stopped, results = chunks(primitive.body.output_specs, primitive.loop.controls)
    calls = _Resumed(kernel, sizes, scratch_bytes, (*results,), traffic, flags, (*arrays,))
    return [*map(zeros, stopped), *bind(calls, *operands)]


def with_interpreted_kernels(program: Program, traffic: Traffic | None = None) -> Program:
    """Verifies each kernel, and returns a program that interprets the kernels' generated code."""

    @on(Dispatch)
    def rule(primitive: Dispatch, *operands: Var) -> Var | list[Var]:
        if isinstance(primitive, ResumableLoopKernel):
            return _resumed(primitive, traffic, *operands)
        specs = [x.spec for x in operands]
        kernel, sizes, scratch_bytes, claims = launch = primitive.launch(*specs)
        verify(kernel)
        wanted = tuple(primitive.listed(primitive.infer(*specs)))
        ties = tuple(primitive.ties.items())
        if claims:
            marks = zeros(Spec([launch.groups], "int32"))
            ties += ((len(wanted), len(operands)),)
            operands, wanted = (*operands, marks), (*wanted, marks.spec)
        results = bind(_Interpreted(kernel, sizes, scratch_bytes, wanted, traffic, ties), *operands)
        results = results[: len(results) - claims]
        return results if primitive.multiple_results else results[0]

    return run_pass(program, rule)

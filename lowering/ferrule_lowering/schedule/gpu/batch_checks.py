"""Moves the checks of a batched loop behind it, so that its batch elements are independent.

A check in a step asks whether all batch elements pass, which would take a reduction in each step.
Instead, each batch element carries the first check that it fails.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ferrule import dims
from ferrule.control.carrier import Threading
from ferrule.control.checks import Check, require
from ferrule.control.masking import where_active
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.dtypes import INT32
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.elementwise import bitwise_and, bitwise_or, equal, left_shift, not_equal
from ferrule.ops.pointwise import add, select
from ferrule.ops.reduce import Reduce, reduce_all
from ferrule.ops.shape import broadcast, full
from ferrule.trace.builder import bind, build, inline, located, producer
from ferrule_lowering.kernels.gpu.masked_loops import ANY, NONE_FAILED
from ferrule_lowering.schedule.gpu.batch_indices import batch_size
from ferrule_lowering.schedule.gpu.stand_ins import each_elements_test, without_stand_ins


def check_after_loops(program: Program) -> Program:
    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        loop = equation.primitive
        if isinstance(loop, Scan | While) and _has_only_scans_and_checks(loop.body):
            if isinstance(loop, While) and (plain := without_stand_ins(loop)):
                return _checked_after(plain, operands)
            if isinstance(loop, Scan) and _checks_each_element(loop):
                return _checked_after(loop, operands)
        return bind(loop.map_programs(check_after_loops), *operands)

    if not any(isinstance(each.primitive, Scan | While) for each in program.walk()):
        return program
    rebuilt = build(lambda *inputs: inline(program, inputs, rule), program.input_specs)
    return replace(rebuilt, signature=program.signature)


def _has_only_scans_and_checks(body: Program) -> bool:
    """Whether the step may run on wrong values. Foreign code or a while loop may rely on checks."""
    primitives = (each.primitive for each in body.walk())
    return all(isinstance(x, Scan | Check) for x in primitives if x.multiple_results)


def _checks_each_element(scan: Scan) -> bool:
    sources = {y: each for each in scan.body.walk() for y in each.results}
    checks = (each for each in scan.body.walk() if isinstance(each.primitive, Check))
    lanes = batch_size(scan)
    tests = [each_elements_test(sources.get(x.operands[0]), lanes) for x in checks]
    # An empty batch has no element to record a check that is the same for all.
    return any(tests) and (all(tests) or dims.bounds(lanes)[0] > 0)


def _checked_after(loop: Scan | While, operands: Sequence[Var]) -> list[Var]:
    """Adds two carries: the number of the check that failed, or 0, and how many passed before."""
    if not loop.has_effect:
        return bind(loop, *operands)
    (first, stacks, shared), lanes = loop.groups(operands), batch_size(loop)
    checks: list[Equation] = []
    threading = Threading(lambda each: isinstance(each, Check), _recorder(checks, lanes))

    def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
        own, before = chunks(state, loop.carries)
        outputs, record = threading.through(loop.body, own + rows + shared, before)
        after, stacked = chunks(outputs, loop.carries)
        if isinstance(loop, While):
            record = [where_active(own[1], *pair) for pair in zip(record, before, strict=True)]
            goes_on = bitwise_and(own[1], bitwise_or(after[1], not_equal(record[0], 0)))
            after[:2] = bitwise_and(ANY(goes_on), NONE_FAILED(equal(record[0], 0))), goes_on
        return after + record, stacked

    zero = full((lanes,), 0, INT32)
    (*final, failed, passed), results = loop.loop(step, [*first, zero, zero], stacks)
    failed = failed if len(checks) == 1 else _earliest(failed, passed, len(checks))
    for number, (check, _, _, location) in enumerate(checks, 1):
        assert isinstance(check, Check)
        with located(location):
            require(not_equal(failed, number), check.error, check.message)
    return final + results


def _earliest(failed: Var, passed: Var, checks: int) -> Var:
    """Returns the number of the check that failed first in the batch, or a number past `checks`."""
    bits, most = (checks + 1).bit_length(), np.iinfo(INT32).max
    keys = bitwise_and(bitwise_or(left_shift(passed, bits), failed), most)
    return bitwise_and(reduce_all("min", select(equal(failed, 0), most, keys)), 2**bits - 1)


def _recorder(
    checks: list[Equation], lanes: Size
) -> Callable[[Equation, Sequence[Var], Sequence[Var]], list[Var]]:
    def record(check: Equation, operands: Sequence[Var], state: Sequence[Var]) -> list[Var]:
        checks.append(check)
        (failed, passed), test = state, each_elements_test(producer(operands[0]), lanes)
        holds = test or broadcast(operands[0], (lanes,))
        if holds.ndim > 1:
            holds = Reduce("min", tuple(range(1, holds.ndim)))(holds)
        failed = select(bitwise_or(holds, not_equal(failed, 0)), failed, len(checks))
        return [failed, select(equal(failed, 0), add(passed, 1), passed)]

    return record

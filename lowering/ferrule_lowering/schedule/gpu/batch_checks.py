"""Moves the checks of a batched loop behind it, so that its batch elements are independent.

A check in a step asks whether all batch elements pass, which would take a reduction in each step.
Instead, each batch element carries the first check that it fails.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from ferrule import dims
from ferrule.control.carrier import Threading
from ferrule.control.checks import Check, require
from ferrule.control.masking import where_active
from ferrule.control.scan import Scan
from ferrule.control.switch import Switch, choose
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.dtypes import INT32
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.elementwise import bitwise_and, bitwise_or, equal, invert, left_shift, not_equal
from ferrule.ops.pointwise import add, select
from ferrule.ops.reduce import reduce_all
from ferrule.ops.shape import broadcast, full
from ferrule.trace.builder import bind, build, inline, located, producer
from ferrule_lowering.kernels.batch_tests import ANY_GOES_ON, ANY_TAKES, NONE_FAILED, BatchTest
from ferrule_lowering.schedule.gpu.batch_indices import batch_size
from ferrule_lowering.schedule.gpu.masked_loops import is_independent
from ferrule_lowering.schedule.gpu.stand_ins import AllPass, tested_mask, without_stand_ins


def check_after_loops(program: Program) -> Program:
    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        loop = equation.primitive
        if isinstance(loop, Scan | While) and _has_only_plain_control(loop.body):
            marked, lanes = without_stand_ins(loop, operands), batch_size(loop)
            if marked and _is_batched(marked[0], lanes):
                return _checked_after(*marked, lanes)
        return bind(loop.map_programs(check_after_loops), *operands)

    if not any(isinstance(each.primitive, Scan | While) for each in program.walk()):
        return program
    rebuilt = build(lambda *inputs: inline(program, inputs, rule), program.input_specs)
    return replace(rebuilt, signature=program.signature)


def _has_only_plain_control(body: Program) -> bool:
    """Whether the step may run on wrong values. Foreign code may rely on the checks."""
    primitives = (each.primitive for each in body.walk())
    return all(
        isinstance(x, Scan | While | Switch | Check) for x in primitives if x.multiple_results
    )


def _is_batched(marked: Program, lanes: Size) -> bool:
    primitives = [each.primitive for each in marked.walk()]
    checks, own = (sum(isinstance(x, kind) for x in primitives) for kind in (Check, AllPass))
    # An empty batch has no element to record a check that is the same for all. It never enters a
    # masked loop, though.
    is_masked = any(is_independent(each.primitive) for each in marked.equations)
    can_record = checks == own or dims.bounds(lanes)[0] > 0 or is_masked
    return can_record and any(isinstance(each, BatchTest) for each in primitives)


def _checked_after(program: Program, operands: Sequence[Var], lanes: Size) -> list[Var]:
    """Adds a record to the carries: the number of the check that failed, or 0, and when it did.

    The time is a count of the checks passed. Batch elements pass different numbers of them in a
    masked loop or branch. So each level of those has its own count, and is one step for the next.
    """
    (loop,) = (each.primitive for each in program.equations if each.primitive.programs)
    recorder, levels = _Recorder(lanes, [], loop), 1 + _depth(loop.programs[0])
    record = [full((lanes,), 0, INT32)] * (1 + levels) if loop.has_effect else []
    results, record = recorder.threading.through(program, operands, record)
    if checks := recorder.checks:
        failed = record[0] if len(checks) == 1 else _earliest(record, len(checks))
        for number, (check, _, _, location) in enumerate(checks, 1):
            assert isinstance(check, Check)
            with located(location):
                require(not_equal(failed, number), check.error, check.message)
    return results


def _depth(program: Program) -> int:
    """Bounds how many masked loops and branches lie around any check."""
    holders = (x.primitive for x in program.equations if x.primitive.has_effect)
    inner = ((not isinstance(x, Scan)) + _depth(each) for x in holders for each in x.programs)
    return max(inner, default=0)


def _earliest(record: Sequence[Var], checks: int) -> Var:
    """Returns the number of the check that failed first in the batch, or a number past `checks`."""
    (failed, *outer, innermost), bits = record, (checks + 1).bit_length()
    most, is_candidate = np.iinfo(INT32).max, not_equal(failed, 0)
    for count in outer:
        least = reduce_all("min", select(is_candidate, count, most))
        is_candidate = bitwise_and(is_candidate, equal(count, broadcast(least, count.shape)))
    keys = bitwise_and(bitwise_or(left_shift(innermost, bits), failed), most)
    return bitwise_and(reduce_all("min", select(is_candidate, keys, most)), 2**bits - 1)


@dataclass(frozen=True)
class _Recorder:
    """Threads the record through one program. The record is empty if the loop has no checks."""

    lanes: Size
    checks: list[Equation]
    outermost: Primitive
    #: The batch elements that run this program, or None if all do.
    active: Var | None = None
    #: The position in the record of this program's count.
    level: int = 1

    @property
    def threading(self) -> Threading:
        return Threading(lambda each: isinstance(each, Check | While | Switch), self._handle)

    def _handle(
        self, equation: Equation, operands: Sequence[Var], record: Sequence[Var]
    ) -> list[Var]:
        primitive = equation.primitive
        if isinstance(primitive, While):
            return self._while(primitive, list(operands), list(record))
        if isinstance(primitive, Switch):
            return self._switch(primitive, operands, record)
        self.checks.append(equation)
        test = producer(operands[0])
        is_own = test is not None and isinstance(test.primitive, AllPass)
        holds = test.operands[0] if test and is_own else broadcast(operands[0], (self.lanes,))
        excused = [not_equal(record[0], 0), *([invert(self.active)] if self.active else [])]
        failed = select(reduce(bitwise_or, excused, holds), record[0], len(self.checks))
        return self._counted([failed, *record[1:]])

    def _counted(self, record: Sequence[Var]) -> list[Var]:
        """Advances the time of the batch elements that run here and have not failed."""
        advances, (before, (own,), deeper) = equal(record[0], 0), chunks(record, self.level, 1)
        after = select(self._and_active(advances), add(own, 1), own)
        return [*before, after, *(select(advances, 0, count) for count in deeper)]

    def _and_active(self, mask: Var) -> Var:
        return bitwise_and(mask, self.active) if self.active else mask

    def _switch(self, switch: Switch, operands: Sequence[Var], record: Sequence[Var]) -> list[Var]:
        if not (mask := tested_mask(operands[0], ANY_TAKES)):
            results, after = switch.thread(operands, record, self.threading)
            return results + after
        taking = self._and_active(mask)
        inner = replace(self, active=taking, level=self.level + 1).threading

        def branch(program: Program) -> list[Var]:
            outputs, after = inner.through(program, operands[1:], record)
            return outputs + after

        test = _unless_failed(ANY_TAKES(taking), record if switch.may_never_end else [])
        found = choose(test, [partial(branch, each) for each in switch.branches])
        results, after = chunks(found, len(found) - len(record))
        return results + (self._counted(after) if switch.has_effect else list(record))

    def _while(self, loop: While, operands: list[Var], record: list[Var]) -> list[Var]:
        (first, _, shared), has_mask = loop.groups(operands), is_independent(loop)
        is_outermost = loop is self.outermost
        earlier, level = ([], self.level) if is_outermost else (record, self.level + 1)
        if has_mask:
            begins = _unless_failed(self._and_active(first[1]), earlier)
            first[:2] = ANY_GOES_ON(begins), begins
        else:
            first[0] = _unless_failed(first[0], earlier)

        def step(state: list[Var], _: list[Var]) -> tuple[list[Var], list[Var]]:
            own, before = chunks(state, loop.carries)
            inner = replace(self, active=own[1], level=level) if has_mask else self
            if not loop.has_effect:  # the record is then only read, and need not be carried
                return inner.threading.through(loop.body, own + shared, record)[0], []
            after, changed = inner.threading.through(loop.body, own + shared, before)
            if has_mask:
                changed = list(map(partial(where_active, own[1]), changed, before))
            return [_unless_failed(after[0], changed), *after[1:], *changed], []

        if not loop.has_effect:
            return loop.loop(step, first, [])[0] + record
        results, after = chunks(loop.loop(step, first + record, [])[0], loop.carries)
        return results + (self._counted(after) if has_mask and not is_outermost else after)


def _unless_failed(test: Var, record: Sequence[Var]) -> Var:
    """A loop must not go on after a failed check, as it might never end."""
    if not record:
        return test
    return bitwise_and(test, broadcast(NONE_FAILED(equal(record[0], 0)), test.shape))

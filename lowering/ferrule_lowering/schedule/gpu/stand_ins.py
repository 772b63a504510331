"""Removes the stand-in values from a batched loop, where nothing can tell the difference.

In a `while` or a branch, `vmap` gives an inactive batch element the operands of an active one, so
that it fails no check and spreads no NaN to a gradient. That, and the test of whether any element
is active, make the batch elements depend on each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ferrule import dims
from ferrule.control.carrier import holds_while_loop
from ferrule.control.checks import Check
from ferrule.control.loop import Loop
from ferrule.control.switch import Switch, choose
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import prune, sources_of
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Convert, Detach, Select, convert
from ferrule.ops.reduce import ArgReduce, Reduce
from ferrule.ops.shape import unbroadcast
from ferrule.trace.builder import bind, build_open, inline, producer
from ferrule_lowering.decompose.inlining import drop_derivative_marks
from ferrule_lowering.kernels.batch_tests import (
    ANY,
    ANY_GOES_ON,
    ANY_TAKES,
    AnyGoesOn,
    AnyTakes,
    BatchTest,
)
from ferrule_lowering.kernels.lanes import AxisClasses
from ferrule_lowering.rules import run_pass
from ferrule_lowering.schedule.gpu.batch_indices import (
    batch_size,
    is_per_element,
    with_batch_indices,
)
from ferrule_lowering.schedule.gpu.masked_loops import condition_of, is_masked, started_by_mask
from ferrule_lowering.schedule.gpu.untaken import Untaken


@dataclass(frozen=True)
class AllPass(BatchTest):
    """The condition of a check that each batch element passes or fails by itself."""


def without_stand_ins(loop: Loop, operands: Sequence[Var]) -> tuple[Program, list[Var]] | None:
    """Returns a program for the loop, with each `BatchTest` marked, and the program's operands.

    It equals the loop once its checks and inner loops ignore the inactive batch elements.
    """
    # A branch on `any` that the user wrote fails the proof, but may be the same for all steps.
    for marks_branches in True, False:
        marking = _Marking(batch_size(loop), marks_branches)
        program, captured = build_open(partial(marking.loop, loop, *operands), [])
        if not marking.untaken.may_be_used:
            break
    if marking.has_other_batch:  # that inner loop is better marked by itself
        return None
    program = prune(program)
    if marking.has_masks and not _is_equal_when_masked(with_batch_indices(program), marking.lanes):
        return None
    return run_pass(program, drop_derivative_marks), captured


def tested_mask(index: Var, any_of: Reduce) -> Var | None:
    """Returns `mask` if the index of a switch is `any_of(mask)`."""
    source = producer(index)
    test = producer(source.operands[0]) if source and isinstance(source[0], Convert) else None
    return test.operands[0] if test and test.primitive == any_of else None


class _Marking:
    """Rebuilds a loop. A stand-in choice becomes a `Detach`, which marks its place for the proof.

    Each test is rebuilt right before its use, as it may have been hoisted out of an inner loop.
    """

    def __init__(self, lanes: Size, marks_branches: bool) -> None:
        self.lanes, self._marks_branches, self.untaken = lanes, marks_branches, Untaken()
        self.has_masks = self.has_other_batch = False
        #: The operand of each `all` inside the loop whose first axis may be the batch.
        self._conditions: dict[Var, Var] = {}

    def _is_mask(self, x: Var) -> bool:
        return dims.same(x.shape, (self.lanes,))

    def loop(self, loop: Loop, *operands: Var) -> list[Var]:
        has_mask = isinstance(loop, While) and is_masked(loop)
        self.has_other_batch |= has_mask and not self._is_mask(operands[1])
        test = condition_of(loop.body) if has_mask else None
        self.has_masks |= has_mask

        def bound(*given: Var) -> list[Var]:
            first, stacks, shared = loop.groups(given)

            def step(state: list[Var], rows: list[Var]) -> list[Var]:
                mask, rows = state[1] if has_mask else None, self._rows(stacks, rows)
                return self._program(loop.body, state + rows + shared, mask, test)

            return loop.flat_loop(step, first, stacks)

        return started_by_mask(bound, *operands) if has_mask else bound(*operands)

    def _rows(self, stacks: Sequence[Var], rows: Sequence[Var]) -> list[Var]:
        """Recomputes the index of a switch that was computed for all steps before the loop."""
        own = dict(zip(stacks, rows, strict=True))
        self.untaken.stacks.update(zip(rows, stacks, strict=True))
        masks = (tested_mask(x, Reduce("max", (1,))) for x in stacks)
        return [
            convert(ANY(own[mask]), row.dtype) if mask and mask in own else row
            for mask, row in zip(masks, rows, strict=True)
        ]

    def _switch(self, switch: Switch, index: Var, *operands: Var) -> list[Var]:
        mask, idle, taken = tested_mask(index, ANY), switch.branches[0], switch.branches[-1]
        is_skip = len(switch.branches) == 2 and not (idle.has_effect or holds_while_loop(idle))
        if not (self._marks_branches and is_skip and mask and self._is_mask(mask)):
            return choose(index, [partial(self._program, x, operands) for x in switch.branches])
        self.has_masks = True
        branches = partial(inline, idle, operands), partial(self._program, taken, operands, mask)
        results = choose(ANY_TAKES(mask), branches)
        self.untaken.add(results, mask)
        return results

    def _program(
        self,
        program: Program,
        inputs: Sequence[Var],
        mask: Var | None = None,
        test: Equation | None = None,
    ) -> list[Var]:
        def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
            results = rebuilt(equation, operands)
            self.untaken.follow(equation.primitive, operands, results)
            return results

        def rebuilt(equation: Equation, operands: Sequence[Var]) -> list[Var]:
            match primitive := equation.primitive:
                case Loop():
                    return self.loop(primitive, *operands)
                case Switch():
                    return self._switch(primitive, *operands)
                case Check():
                    return bind(primitive, self._marked(operands[0]))
                case Select() if mask and _is_stand_in_choice(mask, *operands):
                    return [Detach()(operands[1])]
                case Reduce("min") if operands[0].ndim and not equation.results[0].ndim:
                    self._conditions[holds := primitive(*operands)] = operands[0]
                    return [holds]
            return bind(ANY_GOES_ON if equation is test else primitive, *operands)

        outputs = inline(program, inputs, rule)
        self.untaken.use(outputs)
        return outputs

    def _marked(self, holds: Var) -> Var:
        each = self._conditions.get(holds)
        if each is None or not dims.same(each.shape[0], self.lanes):
            return holds
        own = Reduce("min", tuple(range(1, each.ndim)))(each) if each.ndim > 1 else each
        return AllPass("min", (0,))(own)


def _is_stand_in_choice(mask: Var, condition: Var, x: Var, other: Var) -> bool:
    """Whether a select computes `where(mask, x, x[argmax(mask)])`."""
    repeated, axes = unbroadcast(other)
    row = producer(repeated) if axes == tuple(range(1, x.ndim)) else None
    if not (row and row.primitive == Gather() and row.operands[:-1] == (x,)):
        return False
    first = producer(row.operands[1])
    is_first = first is not None and first[:2] == (ArgReduce("max", 0), (mask,))
    return is_first and (condition is mask or unbroadcast(condition) == (mask, (0,)))


def _is_equal_when_masked(program: Program, lanes: Size) -> bool:
    """Whether only tests mix the batch, and no check sees an inactive element's own values."""
    steps = list(program.walk())
    classes, sources = AxisClasses(steps), sources_of(steps)
    tests = [each for each in steps if isinstance(each.primitive, BatchTest)]
    if not tests:
        return True
    classes.join(*((each.operands[0], 0) for each in tests))
    batch = tests[0].operands[0], 0
    mixers = (each.primitive for each in classes.mixers_of(batch))
    if not all(isinstance(each, BatchTest) or is_per_element(each, lanes) for each in mixers):
        return False

    def is_masked_by_test(equation: Equation) -> bool:
        source = sources.get(equation.operands[0])
        if source and isinstance(source.primitive, Convert):
            source = sources.get(source.operands[0])
        return source is not None and isinstance(source.primitive, AnyGoesOn | AnyTakes)

    holders = (each for each in steps if isinstance(each.primitive, While | Switch))
    masked = (each.primitive.programs[-1] for each in holders if is_masked_by_test(each))
    batched = set(classes.members(batch))
    return bool(batched) and all(_checks_only_stand_ins(x, batched, lanes) for x in masked)


def _checks_only_stand_ins(body: Program, batched: set[Var], lanes: Size) -> bool:
    """Whether each batch element's own values reach the checks only through a stand-in choice."""
    own = batched.intersection(body.inputs)
    for equation in body.equations:
        primitive, operands, results, _ = equation
        inside = equation.walk()
        is_source = any(is_per_element(x[0], lanes) and x.results[0] in batched for x in inside)
        if is_source or not (isinstance(primitive, Detach) or own.isdisjoint(operands)):
            if primitive.has_effect:
                return False
            own.update(results)
    return True

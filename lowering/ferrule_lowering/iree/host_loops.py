"""Emits the loops and branches of IREE's VM, on signless values.

IREE mixes up dynamically shaped tensors that pass through control flow, so they are passed as
buffer views instead.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ferrule.dims import Size
from ferrule.spec import Spec, is_static
from ferrule_lowering import cost
from ferrule_lowering.barriers import Copy
from ferrule_lowering.iree.host_values import CARRY, index, keep_alive, poll, shaped, to_host
from ferrule_lowering.stablehlo.write.syntax import joined, tensor_type
from ferrule_lowering.stablehlo.write.writer import Value, Writer

_VIEW = "!hal.buffer_view"
_MOST_QUEUED = 256

#: Takes the step's number, the carries, and a function that opens the stacks for writing. Returns
#: the new carries and the new stacks.
Step = Callable[[str, list[Value], Callable[[], list[Value]]], tuple[list[Value], list[Value]]]


def exported(writer: Writer, x: Value) -> str:
    return writer.host(f"hal.tensor.export {writer.use(x)} : {shaped(writer, x.spec)} -> {_VIEW}")


def _imported(writer: Writer, view: str, spec: Spec, consume: str = "") -> Value:
    types = f"{_VIEW} -> {shaped(writer, spec)}"
    return writer.assign(f"hal.tensor.import {consume}{view} : {types}", spec)


def consumed(writer: Writer, x: Value) -> Value:
    """Re-imports `x` as memory that IREE may overwrite. A barrier keeps that from folding away."""
    view = writer.host(f"util.optimization_barrier {exported(writer, x)} : {_VIEW}")
    return _imported(writer, view, x.spec, "consume ")


def but_updated(values: Sequence[Value], in_place: Collection[int]) -> list[Value]:
    return [x for n, x in enumerate(values) if n not in in_place]


class _Passing(NamedTuple):
    """Passes values between blocks, as buffer views if dynamically shaped or updated in place."""

    writer: Writer
    in_place: Collection[int] = ()

    def _is_view(self, position: int, spec: Spec) -> bool:
        return position in self.in_place or not is_static(spec.shape)

    def types(self, specs: Sequence[Spec]) -> list[str]:
        return [_VIEW if self._is_view(n, x) else tensor_type(x) for n, x in enumerate(specs)]

    def passed(self, values: Sequence[Value]) -> list[str]:
        return [
            exported(self.writer, x) if self._is_view(n, x.spec) else self.writer.use(x)
            for n, x in enumerate(values)
        ]

    def entering(self, carries: Sequence[Value], stacks: Sequence[Spec] = ()) -> list[str]:
        """Returns a loop's initial carries. Static ones are copied if the loop has buffer views.

        An export waits for its value, and for any static carry computed with it. Inside a branch,
        IREE's timepoint elision then never terminates. The barrier after a copy hides the wait from
        it.
        """
        specs = *(x.spec for x in carries), *stacks
        if self.in_place or not all(is_static(spec.shape) for spec in specs):
            carries = [
                x if self._is_view(n, x.spec) else self.writer.compose(Copy(), x)
                for n, x in enumerate(carries)
            ]
        return self.passed(carries)

    def received(self, values: Sequence[Value]) -> list[Value]:
        return [
            _imported(self.writer, x.name, x.spec, "consume " * (n in self.in_place))
            if self._is_view(n, x.spec)
            else x
            for n, x in enumerate(values)
        ]


def _names(values: Sequence[Value]) -> list[str]:
    return [x.name for x in values]


def _assignments(names: Sequence[str], values: Sequence[str]) -> str:
    return joined(f"{name} = {value}" for name, value in zip(names, values, strict=True))


def _close(writer: Writer) -> None:
    """Ends a loop or a branch, and starts the next block with a dummy instruction.

    IREE 3.14 gives a block's argument the register of a value that is passed for it, even if the
    block's first instruction still reads that value.
    """
    writer.statement("}")
    zero = writer.host("arith.constant 0 : i32")
    hidden = writer.host(f"util.optimization_barrier {zero} : i32")
    unused = writer.host(f"arith.muli {hidden}, {hidden} : i32")
    writer.host(f"util.optimization_barrier {unused} : i32")


def stacking_loop(
    writer: Writer,
    length: Size,
    stride: Size,
    carries: Sequence[Value],
    stacks: Sequence[Spec],
    step: Step,
    step_work: int,
    in_place: Collection[int] = (),
) -> list[Value]:
    """Emits a counted loop that fills new stacks, and returns the carries and then the stacks.

    IREE copies a tensor that a loop carries at every step, which makes stacking quadratic. So a
    stack is carried as a buffer view, and is a tensor only while it is written.
    """

    def load(views: Sequence[str], consume: str) -> list[Value]:
        return [_imported(writer, *pair, consume) for pair in zip(views, stacks, strict=True)]

    edge = _Passing(writer, in_place)
    empty = [writer.assign(f"flow.tensor.alloca : {shaped(writer, s)}", s) for s in stacks]
    first = edge.entering(carries, stacks) + [exported(writer, x) for x in empty]
    bounds = f"{index(writer, 0)} to {index(writer, length)} step {index(writer, stride)}"
    state, final = ([writer.like(role, x) for x in carries] for role in (CARRY, "for"))
    views, filled = ([writer.fresh("stack") for _ in stacks] for _ in range(2))
    types = joined(edge.types([x.spec for x in carries]) + [_VIEW] * len(stacks))
    opening = f"scf.for {(count := writer.fresh('step'))} = {bounds}"
    if first:
        starts = _assignments(_names(state) + views, first)
        opening = f"{joined(_names(final) + filled)} = {opening} iter_args({starts}) -> ({types})"
    writer.line(f"{opening} {{")
    with writer.region():
        after, written = step(count, edge.received(state), lambda: load(views, "consume "))
        results = edge.passed(after) + [exported(writer, x) for x in written]
        # otherwise each step already waits, to export its buffer views
        if not (stacks or in_place):
            _keep_pace(writer, count, length, stride, step_work, after)
        poll(writer)
        writer.line(f"scf.yield {joined(results)} : {types}" if results else "scf.yield")
    _close(writer)
    return edge.received(final) + load(filled, "")


def _keep_pace(
    writer: Writer, count: str, length: Size, stride: Size, step_work: int, carries: Sequence[Value]
) -> None:
    """Waits for the device periodically, or the host would queue every step and miss Ctrl-C."""
    work = step_work * stride if isinstance(stride, int) else cost.WORK_PER_POLL
    period = stride * min(max(cost.WORK_PER_POLL // max(work, 1), 1), _MOST_QUEUED)
    if is_static((length, period)) and length <= period:
        return
    phase = writer.host(f"arith.remui {count}, {index(writer, period)} : index")
    is_due = writer.host(f"arith.cmpi eq, {phase}, {index(writer, 0)} : index")
    writer.line(f"scf.if {is_due} {{")
    with writer.region():
        keep_memory(writer, carries)
    writer.statement("}")


def conditional_loop(
    writer: Writer,
    carries: Sequence[Value],
    step: Callable[[list[Value]], Sequence[Value]],
    in_place: Collection[int] = (),
) -> list[Value]:
    """Runs `step` while the first carry is true."""
    edge = _Passing(writer, in_place)
    first, types = edge.entering(carries), edge.types([x.spec for x in carries])
    tested, state, final = (
        [writer.like(role, x) for x in carries] for role in ("tested", CARRY, "while")
    )
    writer.line(
        f"{joined(_names(final))} = scf.while ({_assignments(_names(tested), first)}) : "
        f"({joined(types)}) -> ({joined(types)}) {{"
    )
    with writer.region():
        goes_on = to_host(writer, tested[0])
        writer.line(f"scf.condition({goes_on}) {joined(_names(tested))} : {joined(types)}")
    writer.line("} do {")
    writer.line(f"^bb0({joined(f'{x.name}: {t}' for x, t in zip(state, types, strict=True))}):")
    with writer.region():
        after = edge.passed(step(edge.received(state)))
        poll(writer)
        writer.line(f"scf.yield {joined(after)} : {joined(types)}")
    _close(writer)
    results = edge.received(final)
    # This also keeps every result in use: IREE crashes on a loop with fewer results than carries.
    keep_memory(writer, but_updated(carries, in_place) + but_updated(results, in_place))
    for n in in_place:
        writer.host(f"util.optimization_barrier {final[n].name} : {_VIEW}")
    return results


def repeated_loop(
    writer: Writer,
    specs: Sequence[Spec],
    step: Callable[[str, list[Value]], tuple[Sequence[Value], Sequence[Value]]],
    shared: Sequence[Value],
) -> list[Value]:
    """Emits a do-while loop that updates new arrays.

    `step` takes an index value, which is 0 in the first iteration and then 1, and the arrays. It
    returns flags and the arrays. The loop goes on if the first flag is true, and the others false.
    """
    edge = _Passing(writer, range(len(specs)))
    empty = [writer.assign(f"flow.tensor.alloca : {shaped(writer, x)}", x) for x in specs]
    first, one = [index(writer, 0), *edge.passed(empty)], index(writer, 1)
    state, passed, final = (
        [writer.value(role, x) for x in specs] for role in (CARRY, "passed", "while")
    )
    starts = _assignments([has_run := writer.fresh("has_run"), *_names(state)], first)
    views = joined(edge.types(specs))
    writer.line(
        f"{joined(_names(final))} = scf.while ({starts}) : (index, {views}) -> ({views}) {{"
    )
    with writer.region():
        (flag, *vetoes), after = step(has_run, edge.received(state))
        results, goes_on = edge.passed(after), to_host(writer, flag)
        for each in vetoes:
            goes_on = writer.host(f"arith.cmpi ugt, {goes_on}, {to_host(writer, each)} : i1")
        writer.line(f"scf.condition({goes_on}) {joined(results)} : {views}")
    writer.line("} do {")
    writer.line(f"^bb0({joined(f'{x.name}: {_VIEW}' for x in passed)}):")
    with writer.region():
        poll(writer)
        writer.line(f"scf.yield {one}, {joined(_names(passed))} : index, {views}")
    _close(writer)
    keep_memory(writer, shared)
    # Seen through, a result is a value that the host has waited for. If such a value is the first
    # carry of another loop, IREE's timepoint elision never terminates.
    hidden = (writer.host(f"util.optimization_barrier {x.name} : {_VIEW}") for x in final)
    return edge.received([Value(*pair) for pair in zip(hidden, specs, strict=True)])


def branches(
    writer: Writer,
    chosen: str,
    specs: Sequence[Spec],
    bodies: Sequence[Callable[[], Sequence[Value]]],
) -> list[Value]:
    """Runs `bodies[chosen]`, or the last body if the host i32 `chosen` is out of range."""
    edge = _Passing(writer)
    types = joined(edge.types(specs))

    def give(names: Sequence[str]) -> None:
        writer.line(f"scf.yield {joined(names)} : {types}" if names else "scf.yield")

    def starting_at(position: int) -> list[str]:
        if position == len(bodies) - 1:
            return edge.passed(bodies[position]())
        own = writer.host(f"arith.constant {position} : i32")
        is_chosen = writer.host(f"arith.cmpi eq, {chosen}, {own} : i32")
        names = [writer.fresh("if") for _ in specs]
        writer.line(f"{joined(names)}{' = ' * bool(names)}scf.if {is_chosen} -> ({types}) {{")
        with writer.region():
            give(edge.passed(bodies[position]()))
        writer.line("} else {")
        with writer.region():
            give(starting_at(position + 1))
        _close(writer)
        return names

    return edge.received([Value(*pair) for pair in zip(starting_at(0), specs, strict=True)])


def keep_memory(writer: Writer, values: Sequence[Value]) -> None:
    """Keeps IREE from freeing the operands and results of control flow too early.

    IREE frees each after its apparent last use. But a result may alias an operand or the caller's
    argument, through a branch or a loop of no steps. An opaque use leaves it to reference counting.
    """
    for value in {value.name: value for value in values}.values():
        keep_alive(writer, value)

"""Finds the counted loops whose steps do not depend on each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ferrule import dtypes
from ferrule.control.carrier import Threading
from ferrule.control.checks import Check
from ferrule.control.scan import Scan
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks, merge, separate
from ferrule.ops.elementwise import equal
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import add, multiply, select
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Iota, Reverse, broadcast, is_all, reshape, size_value
from ferrule.ops.slicing import concatenate
from ferrule.trace.builder import bind, build, inline
from ferrule.transforms.simplify import simplify
from ferrule_lowering import cost
from ferrule_lowering.optimize.accesses import Uses, never_meet, origin
from ferrule_lowering.optimize.integers import Integers, counters
from ferrule_lowering.optimize.ranges import has_counted_loop

#: Bounds the time of the test, which compares every write with every access.
_MOST_PAIRS = 2000
_FEWEST_STEPS = 2
_LEAST_WORK = cost.THREAD_WAKE_UP // 2


class Independent(NamedTuple):
    #: What is known about the integers inside the loop's body.
    integers: Integers
    #: The increment of each carry that is a counter, by position.
    counters: dict[int, int]
    #: All versions of the other carries, which are arrays whose steps write disjoint parts.
    versions: set[Var]


def may_be_independent(scan: Scan) -> bool:
    """A quick necessary condition for `independent`."""
    counted, body = counters(scan), scan.body
    others = [n for n in range(scan.carries) if n not in counted]
    effects = (
        x.primitive for x in body.walk() if x.primitive.has_effect and not x.primitive.programs
    )
    return (
        type(scan) is Scan
        and bool(counted)
        and all(body.inputs[n].ndim and origin(body, body.outputs[n]) == n for n in others)
        and all(isinstance(each, Check) for each in effects)
    )


def independent(equation: Equation, outer: Integers) -> Independent | None:
    scan = equation.primitive
    if not (isinstance(scan, Scan) and may_be_independent(scan)):
        return None
    integers, counted, versions = outer.inside(equation, scan.body), counters(scan), set[Var]()
    for position in set(range(scan.carries)) - counted.keys():
        (uses := Uses()).follow(integers, scan.body.inputs[position], scan.body.outputs[position])
        writes = [each for each in uses.accesses if each.is_write]
        pairs = ((write, other) for write in writes for other in uses.accesses)
        if len(writes) * len(uses.accesses) > _MOST_PAIRS:
            return None
        if not all(never_meet(*pair, len(outer.steps)) for pair in pairs):
            return None
        versions |= uses.versions
    return Independent(integers, counted, versions)


def counted_lines(scan: Scan, counted: dict[int, int], first: Sequence[Var]) -> list[Var]:
    """Returns, for each counter, a vector of its values at all steps."""
    numbers = Iota(scan.length)()

    def line(start: Var, step: int) -> Var:
        steps = numbers if step == 1 else multiply(numbers, step)
        return steps if is_all(start, 0) else add(steps, broadcast(start, numbers.shape))

    return [line(first[n], step) for n, step in counted.items()]


def final_counts(scan: Scan, counted: dict[int, int], first: Sequence[Var]) -> list[Var]:
    return [add(first[n], size_value(scan.length * step)) for n, step in counted.items()]


@dataclass(frozen=True)
class ParallelScan(Scan):
    """A scan whose steps can run in any order: none touches an element that another writes."""

    def thread(
        self, operands: Sequence[Var], state: Sequence[Var], threading: Threading
    ) -> tuple[list[Var], list[Var]]:
        """Gives each step its own check status, and reports the first that is not 0."""
        (carries, stacks, shared), (status,) = self.groups(operands), state

        def step(own: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            outputs, after = threading.through(self.body, own + rows + shared, [status])
            return outputs[: self.carries], outputs[self.carries :] + after

        final, (*results, found) = self.loop(step, carries, stacks)
        found = concatenate([found, reshape(status, [1])], 0)
        places = select(
            equal(found, 0), broadcast(size_value(self.length), found.shape), Iota(found.shape[0])()
        )
        assert found.dtype == dtypes.INT32
        return final + results, [Gather()(found, Reduce("min", (0,))(places))]


#: Takes an equation and the integers known around it. Returns a function of the operands that emits
#: the replacement, or None to keep the equation.
Replace = Callable[[Equation, Integers], Callable[..., Sequence[Var]] | None]


def rewritten(integers: Integers, replace: Replace, *, inside_first: bool) -> Program:
    """Returns the program of `integers`, with `replace` applied to the loops at every depth."""
    program, found = integers.program, dict[int, Callable[..., Sequence[Var]]]()
    for equation in program.equations:
        if not (old := equation.primitive).programs:
            continue
        new = None if inside_first else replace(equation, integers)
        if new is None:

            def inner(nested: Program, equation: Equation = equation) -> Program:
                if not has_counted_loop(nested):
                    return nested
                return rewritten(
                    integers.inside(equation, nested), replace, inside_first=inside_first
                )

            changed = old.map_programs(inner)
            new = replace(equation._replace(primitive=changed), integers) if inside_first else None
            if new is None and any(
                a is not b for a, b in zip(old.programs, changed.programs, strict=True)
            ):
                new = lambda *operands, changed=changed: bind(changed, *operands)  # noqa: E731
        if new:
            found[id(equation)] = new
    if not found:
        return program

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        return found[id(equation)](*operands) if id(equation) in found else None

    return simplify(build(lambda *inputs: inline(program, inputs, rule), program.input_specs))


def mark_parallel_loops(program: Program) -> Program:
    """Marks the outermost independent loops that have enough work as `ParallelScan`s."""

    def replace(equation: Equation, integers: Integers) -> Callable[..., Sequence[Var]] | None:
        scan = equation.primitive
        if not isinstance(scan, Scan) or cost.count(scan.length) < _FEWEST_STEPS:
            return None
        found = cost.equation_work(equation) >= _LEAST_WORK and independent(equation, integers)
        if not found:
            return None
        counted = found.counters
        counts = [n in counted for n in range(scan.carries)]

        def parallel(*operands: Var) -> list[Var]:
            first, stacks, shared = scan.groups(operands)

            def step(arrays: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
                numbers, rows = chunks(rows, len(counted))
                outputs = inline(scan.body, merge(arrays, numbers, counts) + rows + shared)
                return separate(outputs[: scan.carries], counts)[0], outputs[scan.carries :]

            lines = counted_lines(scan, counted, first)
            lines = list(map(Reverse((0,)), lines)) if scan.reverse else lines
            final, results = ParallelScan(**scan.params).loop(
                step, separate(first, counts)[0], lines + stacks
            )
            return merge(final, final_counts(scan, counted, first), counts) + results

        return parallel

    return rewritten(Integers(program), replace, inside_first=False)

"""Adds a callback after each kernel of a plan, which passes its operands and results to Python."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ferrule import dims, nesting
from ferrule.control.foreign import Callback
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks, prune
from ferrule.ops.shape import size_value
from ferrule.trace.builder import bind, build, located
from ferrule.trace.interpreter import interpret, specialize
from ferrule_lowering.iree.fence import Fence
from ferrule_lowering.iree.foreign import Linked
from ferrule_lowering.kernels.dispatch import Dispatch
from ferrule_lowering.target import Machine

#: Takes a step of the plan, its results on the target, and the interpreter's for the same operands.
Judge = Callable[[Program, Sequence[NumPyArray], Sequence[NumPyArray]], None]


def with_probes(
    plan: Program, machine: Machine, judge: Judge, outer: Mapping[str, Size] | None = None
) -> Program:
    """Calls `judge` after each step: a generated kernel, or IREE's work up to a fence."""
    shown = dims.symbols(size for x in plan.inputs for size in x.shape).values()
    sizes = {x.name: dims.symbolic(x.name, *x.bounds()) for x in shown} | dict(outer or {})

    def probe(step: Program, *arrays: NumPyArray) -> None:
        values, operands, results = chunks(arrays, len(sizes), len(step.inputs))
        sized = specialize(step, dict(zip(sizes, map(int, values), strict=True)))
        judge(step, results, interpret(sized, operands))

    def body(*inputs: Var) -> list[Var]:
        values, fused = dict(zip(plan.inputs, inputs, strict=True)), list[Equation]()
        for equation in plan.equations:
            primitive, operands, results, location = equation
            is_kernel = isinstance(primitive, Dispatch)
            if primitive.programs and not is_kernel:
                bound = {primitive.binds: vars(primitive)["size"]} if primitive.binds else {}
                inner = partial(with_probes, machine=machine, judge=judge, outer=sizes | bound)
                primitive = primitive.map_programs(inner)
            with located(location):
                values |= zip(
                    results, bind(primitive, *map(values.__getitem__, operands)), strict=True
                )
            if is_kernel or isinstance(primitive, Fence):
                step = _step([equation] if is_kernel else [*fused, equation], results)
                given = (
                    *map(size_value, sizes.values()),
                    *(values[x] for x in (*step.inputs, *results)),
                )
                nests = nesting.flatten(given)[1], nesting.flatten(())[1]
                bind(
                    Linked(Callback("probe", (), nests, partial(probe, step), None), machine),
                    *given,
                )
            elif not primitive.multiple_results:
                fused.append(equation)
        return [values[x] for x in plan.outputs]

    return build(body, plan.input_specs)


def _step(equations: Sequence[Equation], results: tuple[Var, ...]) -> Program:
    """Returns a program of the equations that `results` need. Their free values are its inputs."""
    needed = prune(Program((), tuple(equations), results)).equations
    made = {y for each in needed for y in each.results}
    read = dict.fromkeys(x for each in needed for x in each.operands if x not in made)
    return Program(tuple(read), needed, results)

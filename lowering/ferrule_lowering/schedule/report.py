"""Describes the plan of a legalized program: its kernels, what they store, and the user's lines."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ferrule import dims
from ferrule.ir import Equation, Program, Var
from ferrule.source import Location
from ferrule_lowering.codegen.printer import show
from ferrule_lowering.iree.fence import Fence
from ferrule_lowering.iree.host_values import KeepAlive
from ferrule_lowering.iree.workarounds.submissions import Submit
from ferrule_lowering.kernels.dispatch import Dispatch
from ferrule_lowering.stablehlo.write.syntax import joined

#: Most of these only widen or rearrange what other operations read.
_MINOR = "bitcast", "convert", "left_shift", "reshape", "transpose"
_PLAINER_NAMES = {"rounded_product": "multiply", "matrix_product": "dot_general", "barrier": "copy"}


class Report(NamedTuple):
    text: str
    #: The code of each kernel, in the order of their numbers.
    kernels: list[str]


def kind(equation: Equation) -> str:
    return (
        equation.primitive.name.removesuffix("_kernel")
        .removeprefix("host_")
        .removeprefix("thread_")
    )


def _work(equation: Equation) -> list[Equation]:
    inner = equation.primitive.contents if isinstance(equation.primitive, Dispatch) else None
    work = [x for x in inner.walk() if x.operands and not x.primitive.is_free] if inner else []
    return work or [equation]


def lines(equation: Equation) -> list[Location]:
    return list(dict.fromkeys(each.location for each in _work(equation) if each.location))


def operations(equation: Equation, main_only: bool = False) -> str:
    names = [_PLAINER_NAMES.get(x := kind(each), x) for each in _work(equation)]
    counts = Counter([x for x in names if not (main_only and x in _MINOR)] or names)
    return joined(x + f" x{n}" * (n > 1) for x, n in counts.items())


def report(program: Program, names: tuple[str, ...] = ()) -> Report:
    kernels: list[str] = []
    numbers, labels = itertools.count(), dict(zip(program.inputs, names, strict=False))

    def typed(values: tuple[Var, ...]) -> str:
        labels.update({x: f"%{next(numbers)}" for x in values if x not in labels})
        return joined(f"{labels[x]}: {x.spec}" for x in values)

    def block(title: str, own: Program, indent: str) -> Iterator[str]:
        yield f"{indent}{title}({typed(own.inputs)}):"
        read = {x for each in own.equations for x in each.operands}
        for equation in own.equations:
            if not isinstance(equation.primitive, KeepAlive | Submit):
                yield from step(equation, read, f"{indent}  ")
        yield f"{indent}  return {joined(labels[x] for x in own.outputs)}"

    def step(equation: Equation, read: set[Var], indent: str) -> Iterator[str]:
        primitive, operands, results, _ = equation
        assigned = f"{typed(results)} = " * bool(results)
        call = f"{indent}{assigned}{kind(equation)}({joined(labels[x] for x in operands)})"
        if not isinstance(primitive, Dispatch):
            yield call + (f"  # {primitive.reason}" if isinstance(primitive, Fence) else "")
            for inner in primitive.programs:
                yield from block("body", inner, f"{indent}  ")
            return
        kernel, sizes, *_ = launch = primitive.launch(*(x.spec for x in operands))
        kernels.append(
            f"# kernel {len(kernels) + 1}, with the indices {list(sizes)}\n{show(kernel)}"
        )
        groups = f"{launch.groups} workgroup{'s' * (not dims.same(launch.groups, 1))}"
        groups += f" of {kernel.threads} threads" * (kernel.threads > 1)
        yield f"{call}  # kernel {len(kernels)}, {groups}"
        yield f"{indent}    does {operations(equation)}"
        yield from (f"{indent}    {location}" for location in lines(equation))
        for position, result in enumerate(results):
            if position in primitive.ties:
                target = operands[primitive.ties[position]]
                yield f"{indent}    {labels[result]} overwrites {labels[target]}"
            if result in read:
                yield f"{indent}    {labels[result]} is stored: {primitive.why_stored(position)}"

    return Report("\n".join(block("plan", program, "")), kernels)

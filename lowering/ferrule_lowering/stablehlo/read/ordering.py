"""Sorts. A comparator is taken apart into the keys that it compares."""

from dataclasses import replace

from ferrule import dtypes
from ferrule.errors import UnsupportedError
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import prune, reached
from ferrule.ops import elementwise as ops
from ferrule.ops.indexing import gather_along
from ferrule.ops.pointwise import convert, negative
from ferrule.ops.slicing import slice_axis
from ferrule.ops.sorting import Argsort, Sort, sorts_before
from ferrule.trace.builder import build, inline
from ferrule.transforms.simplify import simplify
from ferrule_lowering.stablehlo.read.operations import Operation
from ferrule_lowering.stablehlo.read.pointwise import total_order
from ferrule_lowering.stablehlo.read.reader import Reader, ScalarFunction, reads
from ferrule_lowering.stablehlo.read.reductions import counts_along, is_function


class _Comparator:
    """A sort's comparator. Its first inputs are a left and a right element of each operand."""

    def __init__(self, function: ScalarFunction) -> None:
        self.program = program = function.program
        self.count = len(program.inputs) - len(function.captured)
        self.sources = {equation.results[0]: equation for equation in program.equations}
        self.left, self.right = (
            reached(program, [n < self.count and n % 2 == side for n in range(len(program.inputs))])
            for side in (0, 1)
        )

    def keys(self, verdict: Var) -> list[tuple[Var, bool]]:
        """Parses `a < b or (a == b and ...)` into (left key, whether it descends) pairs."""
        match self._form(verdict):
            case ("less" | "greater" as name, a, b) if self._are_mirrored(a, b):
                is_swapped = a in self.right
                return [(b if is_swapped else a, is_swapped == (name == "less"))]
            case ("bitwise_or", first, tie):
                match self._form(tie):
                    case ("bitwise_and", same, rest):
                        relation, *compared = self._form(same)
                        if relation == "equal" and set(compared) == set(self._form(first)[1:]):
                            return self.keys(first) + self.keys(rest)
        raise UnsupportedError("Ferrule lacks a sort whose comparator does not compare keys")

    def _form(self, var: Var) -> tuple[str, *tuple[Var, ...]]:
        equation = self.sources.get(var)
        return (equation.primitive.name, *equation.operands) if equation else ("",)

    def of_one_element(self, *outputs: Var) -> Program:
        """Returns a program that computes `outputs` with the same element on both sides."""
        part, specs = prune(replace(self.program, outputs=outputs)), self.program.input_specs
        half = self.count // 2

        def both(*inputs: Var) -> list[Var]:
            return inline(part, [*(x for x in inputs[:half] for _ in range(2)), *inputs[half:]])

        return simplify(build(both, specs[: self.count : 2] + specs[self.count :]))

    def _are_mirrored(self, a: Var, b: Var) -> bool:
        sides = {(x in self.left, x in self.right) for x in (a, b)}
        is_one_key = len(set(self.of_one_element(a, b).outputs)) == 1
        return is_one_key and sides == {(True, False), (False, True)}


def _reversed_order(key: Var) -> Var:
    return negative(key) if dtypes.is_float(key.dtype) else ops.invert(key)


@reads("sort")
def _sort(reader: Reader, operation: Operation, *operands: Var) -> list[Var]:
    axis = operation.get("dimension", -1) % operands[0].ndim
    function, keys = reader.scalar_function(operation.regions[0]), []
    if is_function(function, lambda left, right, *_: [sorts_before(left, right)]):
        if len(operands) == 1:
            return [Sort(axis)(operands[0])]
        keys.append(operands[0])
    else:
        comparator = _Comparator(function)
        for key, descends in comparator.keys(function.program.outputs[0]):
            (values,) = function._replace(program=comparator.of_one_element(key))(*operands)
            keys.append(_reversed_order(values) if descends else values)
    order = Argsort(axis)(keys.pop())
    for key in reversed(keys):
        order = gather_along(order, Argsort(axis)(gather_along(key, order, axis)), axis)
    return [order if counts_along(x, axis) else gather_along(x, order, axis) for x in operands]


@reads("chlo.top_k")
def _top_k(reader: Reader, operation: Operation, x: Var) -> list[Var]:
    axis = x.ndim - 1
    order = Argsort(axis)(_reversed_order(total_order(x)))
    places = slice_axis(order, axis, 0, operation.get("k"))
    return [gather_along(x, places, axis), convert(places, dtypes.INT32)]

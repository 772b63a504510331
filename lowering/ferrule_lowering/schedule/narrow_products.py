"""Finds the products of two narrow operands that the CPU has an instruction for."""

from typing import NamedTuple

from ferrule import dims, dtypes
from ferrule.dtypes import DType
from ferrule.ir import Constant, Equation
from ferrule.ops.dot import DotGeneral
from ferrule.spec import is_static
from ferrule_lowering import cost
from ferrule_lowering.kernels.blocking import MOST_DOT_ROWS
from ferrule_lowering.kernels.views import Source, View
from ferrule_lowering.kernels.words import WORDS
from ferrule_lowering.schedule.factors import as_matrix_steps
from ferrule_lowering.schedule.formulas import Computed, Formula, Widenings, formula_of
from ferrule_lowering.schedule.regions import Dataflow
from ferrule_lowering.target import Machine

#: By wide dtype, the chains of operations that widen an element, with the last operation first.
_WIDENINGS: dict[DType, list[tuple[str, ...]]] = {
    dtypes.FLOAT32: [
        ("bitcast", "left_shift", "convert"),
        ("bitcast", "left_shift", "convert", "bitcast"),
    ],
    dtypes.INT32: [("convert",)],
}


class Narrow(NamedTuple):
    formula: Formula
    stored: View
    widening: list[Equation]


def narrow_operands(
    product: Equation, source: Source, widenings: Widenings, machine: Machine
) -> tuple[Narrow, Narrow] | None:
    primitive = product.primitive
    if not (
        isinstance(primitive, DotGeneral) and machine.multiplies_words(product.results[0].dtype)
    ):
        return None
    left, right = (
        _narrow(
            formula_of(
                x,
                source,
                as_matrix_steps(primitive, side, x),
                widenings.is_recomputed,
                lambda view: view.is_strided(1),
            )
        )
        for side, x in enumerate(product.operands)
    )
    if not (left and right):
        return None
    (_, rows, depth), columns = left.stored.shape, right.stored.shape[2]
    is_whole = is_static((depth, columns)) and not columns % WORDS
    is_whole = is_whole and not depth * left.stored.base.dtype.itemsize % (4 * WORDS)
    is_dense = dims.same(left.stored.strides[2], 1) and dims.among(1, right.stored.strides[1:])
    return (left, right) if is_whole and is_dense and cost.count(rows) > MOST_DOT_ROWS else None


def _narrow(formula: Formula | None) -> Narrow | None:
    node, steps = formula, list[Equation]()
    while isinstance(node, Computed):
        if not all(isinstance(x, Constant) and x.value == 16 for x in node.operands[1:]):
            return None
        steps.append(node.equation)
        node = node.operands[0]
    if not (formula and steps and isinstance(node, View)):
        return None
    wide, names = steps[0].results[0].dtype, tuple(each.primitive.name for each in steps)
    fits = node.base.dtype.itemsize == 2 if wide == dtypes.FLOAT32 else node.base.dtype == "int8"
    is_integer = len(steps) < 3 or steps[2].operands[0].dtype.kind in "iu"
    return (
        Narrow(formula, node, steps) if fits and is_integer and names in _WIDENINGS[wide] else None
    )


def left_widenings(flow: Dataflow, machine: Machine) -> set[int]:
    """Returns the positions of the operations that widen the left operands of narrow products.

    No other kernel may fuse these operations, since it would store the widened operand.
    """
    widenings = Widenings(flow.source)
    pairs = (narrow_operands(each, flow.source, widenings, machine) for each in flow.equations)
    return {flow.places[x.results[0]] for pair in pairs if pair for x in pair[0].widening}

"""Constant-folds work on captured arrays, so that a bundle holds a mean and not the raw data.

Plain NumPy does such work before a trace sees it, but `ferrule.numpy` and `ferrule.nn` record it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ferrule import dims, nesting
from ferrule.composites.threefry import Threefry
from ferrule.control.custom_primitives import Custom
from ferrule.control.foreign import Foreign
from ferrule.control.loop import Loop
from ferrule.control.recompute import Recomputed
from ferrule.control.switch import Switch, choose
from ferrule.dtypes import NumPyArray, bit_width
from ferrule.errors import FerruleError
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ir.dataflow import chunks, prune
from ferrule.ops.shape import Broadcast, Reshape, Reverse, Transpose
from ferrule.spec import is_static
from ferrule.trace.builder import bind, build, constant, inline, producer
from ferrule.trace.interpreter import interpret
from ferrule.transforms.simplify import simplify

#: Not folded: their results reveal all the data anyway, and an array could be stored twice.
_REARRANGING = Broadcast, Reshape, Reverse, Transpose
#: These dequantize narrow weights. They are not folded if the result would be larger.
_WIDENING = "convert", "multiply", "add", "subtract"


def fold_summaries(program: Program) -> Program:
    """Folds and then simplifies. Simplifying first would turn captured elements into literals."""
    folder, program = _Folder(), prune(program)
    folded = build(lambda *inputs: inline(program, inputs, folder), program.input_specs)
    return simplify(replace(folded, signature=program.signature) if folder.has_folded else program)


class _Folder:
    """A rule for `inline` that folds the operations on captured data."""

    def __init__(self) -> None:
        #: For each value that depends on no argument, how many bits of captured data it comes from.
        self._stored: dict[Var, int] = {}
        self.has_folded = False

    def __call__(self, equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive = equation.primitive
        if not (all(x in self._stored for x in operands) and _is_computable(equation)):
            return self._entered(primitive, operands)
        stored = sum(self._stored[x] for x in operands)
        if _is_data(primitive):
            stored = _bits(equation.results[0])
        elif isinstance(primitive, Threefry):  # a key is not data, and its draws may be large
            stored = 0
        elif (stored or primitive.programs) and not _is_kept(equation, stored):
            return self._folded(equation, operands)
        results = bind(primitive, *operands)
        self._stored.update(dict.fromkeys(results, stored))
        return results

    def _folded(self, equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive = equation.primitive
        if primitive.programs and not any(self._stored[x] for x in operands):
            inner = (each.primitive for body in primitive.programs for each in body.walk())
            if not any(map(_is_data, inner)):
                return bind(primitive, *operands)
        try:
            values = _evaluated(equation._replace(operands=tuple(operands)))
        except FerruleError:  # a failing check must fail at run time, if it is reached
            return self._entered(primitive, operands)
        results, self.has_folded = list(map(constant, values)), True
        self._stored.update({x: _bits(x) for x in results})
        return results

    def _entered(self, primitive: Primitive, operands: Sequence[Var]) -> Sequence[Var]:
        """Binds `primitive`, folding inside its bodies with what is known of its operands."""
        if isinstance(primitive, Loop):
            loop, (carries, stacks, shared) = primitive, primitive.groups(operands)

            def step(state: list[Var], rows: list[Var]) -> list[Var]:
                return inline(loop.body, state + rows + shared, self)

            return loop.flat_loop(step, carries, stacks)
        if isinstance(primitive, Switch):
            branches = [partial(inline, each, operands[1:], self) for each in primitive.branches]
            return choose(operands[0], branches)
        if isinstance(primitive, Recomputed):
            controls, others = chunks(operands, primitive.controls)
            return primitive.round(controls, partial(inline, primitive.body, others, self))
        if isinstance(primitive, Custom):  # a bundle is not differentiated
            return inline(primitive.body, operands, self)
        return bind(primitive, *operands)


def _is_data(primitive: Primitive) -> bool:
    """Whether `primitive` is a constant with differing elements. A splat counts as a number."""
    return isinstance(primitive, Constant) and bool(
        (primitive.value.ravel() != primitive.value.flat[:1]).any()
    )


def _bits(x: Var) -> int:
    return int(x.spec.size) * bit_width(x.dtype)


def _is_kept(equation: Equation, stored: int) -> bool:
    primitive = equation.primitive
    is_widening = primitive.name in _WIDENING and _bits(equation.results[0]) > stored
    return is_widening or isinstance(primitive, _REARRANGING)


def _is_computable(equation: Equation) -> bool:
    nested = (each for program in equation.primitive.programs for each in program.walk())
    return all(
        not isinstance(each.primitive, Foreign)
        and all(is_static(x.shape) for x in each.results)
        and not any(isinstance(x, dims.Dim) for x in nesting.flatten(each.primitive.params)[0])
        for each in (equation, *nested)
    )


def _evaluated(equation: Equation) -> list[NumPyArray]:
    """Interprets `equation`, after the unfolded equations that produce its operands."""
    order, known, pending = [], set[Var](), [equation]
    while pending:
        if missing := [x for x in pending[-1].operands if x not in known]:
            source = producer(missing[0])
            assert source is not None
            pending.append(source)
        else:
            order.append(pending.pop())
            known.update(order[-1].results)
    return interpret(Program((), tuple(order), equation.results), [])

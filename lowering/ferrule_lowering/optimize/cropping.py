"""Computes only the part of a convolution that is kept.

The gradient of a padded convolution is a larger one with its edges cut off.
"""

from collections import Counter
from collections.abc import Sequence

from ferrule import dims
from ferrule.composites.windows import Conv
from ferrule.ir import Equation, Program, Var
from ferrule.ops.slicing import Pad, Slice, span
from ferrule.spec import is_static
from ferrule.trace.builder import producer
from ferrule.transforms.rewrite import apply_rules


def crop_convolutions(program: Program) -> Program:
    equations = list(program.walk())
    if not any(isinstance(each.primitive, Conv) for each in equations):
        return program
    programs = [program, *(inner for each in equations for inner in each.primitive.programs)]
    uses = Counter(x for each in equations for x in each.operands)
    uses.update(x for each in programs for x in each.outputs)

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        cut = equation.primitive
        if not isinstance(cut, Slice) or uses[equation.operands[0]] > 1:
            return None
        source = producer(operands[0])
        if not (source and isinstance(conv := source.primitive, Conv)):
            return None
        x, kernel = source.operands
        is_dense = {*cut.steps, *conv.strides} == {1} and dims.same(cut.sizes[-1], kernel.shape[-1])
        if not is_dense or not is_static((*x.shape[1:], *kernel.shape, *cut.starts)):
            return None
        reaches = map(span, kernel.shape, conv.dilations)
        lengths = [size + reach - 1 for size, reach in zip(cut.sizes[1:-1], reaches, strict=True)]
        needed = Slice(cut.starts, (cut.sizes[0], *lengths, x.shape[-1]), cut.steps)
        return [conv(_with_less_padding(needed, x) or needed(x), kernel)]

    return apply_rules(program, rule)


def _with_less_padding(cut: Slice, x: Var) -> Var | None:
    """Rewrites a slice of a pad as a smaller pad, if the slice drops only padding."""
    source = producer(x)
    if not (source and isinstance(pad := source.primitive, Pad)) or pad.steps != cut.steps:
        return None
    (inner,) = source.operands
    starts = tuple(own - first for own, first in zip(pad.starts, cut.starts, strict=True))
    ends = [size - a - b for size, a, b in zip(cut.sizes, starts, inner.shape, strict=True)]
    keeps_all = all(isinstance(edge, int) and edge >= 0 for edge in (*starts, *ends))
    return Pad(cut.sizes, starts, pad.steps)(inner) if keeps_all else None

"""Concatenates a loop's arrays by dtype, to stay under IREE's limit of 32 bindings."""

from collections.abc import Sequence
from itertools import accumulate

from ferrule import dims
from ferrule.control.loop import Loop
from ferrule.ir import Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.shape import reshape
from ferrule.ops.slicing import concatenate, slice_axis
from ferrule.spec import Spec
from ferrule.trace.builder import inline

MOST_BUFFERS = 32


def buffers_needed(loop: Loop) -> int:
    return len(loop.body.inputs) + len(loop.body.outputs) + 1  # plus the scratch buffer


def pack(values: Sequence[Var], leading: int = 0) -> list[Var]:
    """Concatenates `values` into one array per dtype, flattening all but the `leading` axes."""
    flat = [reshape(x, (*x.shape[:leading], dims.product(x.shape[leading:]))) for x in values]
    kinds = dict.fromkeys(x.dtype for x in values)
    return [concatenate([x for x in flat if x.dtype == dtype], leading) for dtype in kinds]


def unpack(packed: Sequence[Var], specs: Sequence[Spec]) -> list[Var]:
    arrays = {x.dtype: x for x in packed}
    starts = {
        dtype: accumulate([s.size for s in specs if s.dtype == dtype], initial=0)
        for dtype in arrays
    }
    pieces = (
        slice_axis(x := arrays[s.dtype], x.ndim - 1, next(starts[s.dtype]), s.size) for s in specs
    )
    return [
        reshape(piece, (*piece.shape[:-1], *s.shape))
        for piece, s in zip(pieces, specs, strict=True)
    ]


def packed_loop(loop: Loop, operands: Sequence[Var]) -> list[Var]:
    carries, stacks, shared = loop.groups(operands)
    carry_specs, row_specs, shared_specs = loop.groups(loop.body.input_specs)
    common, controls = pack(shared), loop.controls

    def pack_carries(values: list[Var]) -> list[Var]:
        return values[:controls] + pack(values[controls:])

    def unpack_carries(state: list[Var]) -> list[Var]:
        return state[:controls] + unpack(state[controls:], carry_specs[controls:])

    def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
        inputs = unpack_carries(state) + unpack(rows, row_specs) + unpack(common, shared_specs)
        after, outputs = chunks(inline(loop.body, inputs), loop.carries)
        return pack_carries(after), pack(outputs)

    final, results = loop.loop(step, pack_carries(carries), pack(stacks, 1))
    return unpack_carries(final) + unpack(results, loop.body.output_specs[loop.carries :])

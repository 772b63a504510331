"""Puts the arrays of a scan side by side, as a kernel may have only 32 buffers."""

from collections.abc import Sequence
from itertools import accumulate

from ferrule import dims
from ferrule.control.scan import Scan
from ferrule.ir import Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.shape import reshape
from ferrule.ops.slicing import concatenate, slice_axis
from ferrule.spec import Spec
from ferrule.trace.builder import inline

MOST_BUFFERS = 32


def buffers_needed(scan: Scan) -> int:
    return len(scan.body.inputs) + len(scan.body.outputs) + 1  # and the scratch space


def _pack(values: Sequence[Var], leading: int = 0) -> list[Var]:
    """One array for each dtype, with all but the `leading` axes flattened."""
    flat = [reshape(x, (*x.shape[:leading], dims.product(x.shape[leading:]))) for x in values]
    kinds = dict.fromkeys(x.dtype for x in values)
    return [concatenate([x for x in flat if x.dtype == dtype], leading) for dtype in kinds]


def _unpack(packed: Sequence[Var], specs: Sequence[Spec]) -> list[Var]:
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


def packed_scan(scan: Scan, operands: Sequence[Var]) -> list[Var]:
    carries, stacks, shared = scan.groups(operands)
    carry_specs, row_specs, shared_specs = scan.groups(scan.body.input_specs)
    common = _pack(shared)

    def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
        inputs = (
            _unpack(state, carry_specs) + _unpack(rows, row_specs) + _unpack(common, shared_specs)
        )
        after, outputs = chunks(inline(scan.body, inputs), scan.carries)
        return _pack(after), _pack(outputs)

    final, results = scan.loop(step, _pack(carries), _pack(stacks, 1))
    return _unpack(final, carry_specs) + _unpack(results, scan.body.output_specs[scan.carries :])

"""Converts, inside a program, between `ferrule.layout`'s stored arrays and their parts."""

from collections.abc import Sequence

import numpy as np

from ferrule import dtypes, layout
from ferrule.ir import Var
from ferrule.ops.shape import Iota, broadcast, reshape
from ferrule.ops.slicing import Pad, concatenate, slice_axis
from ferrule.spec import Spec
from ferrule.trace.builder import constant
from ferrule.trace.tracer import Traced, Tracer


def _shifts(spec: Spec, is_portable: bool = True) -> Traced:
    """Returns each code's bit offset in a byte. Product kernels need it as a constant."""
    width = dtypes.bit_width(spec.dtype)
    if not is_portable:
        return Tracer(constant(np.arange(0, 8, width, dtype=np.int32)))
    places: Traced = Tracer(Iota(layout.per_byte(spec.dtype))())
    return (places * width).astype(np.int32)


def unpacked(stored: Var, spec: Spec, is_portable: bool) -> list[Var]:
    if dtypes.is_complex(spec.dtype):
        return [reshape(slice_axis(stored, spec.ndim, side, 1), spec.shape) for side in (0, 1)]
    count = layout.per_byte(spec.dtype)
    if count == 1 or not spec.ndim:
        return [stored]
    # Unpack into planes, one per position in a byte, so a reader of planes needs no transpose.
    *lead, size = stored.shape
    wide: Traced = Tracer(broadcast(stored, (*lead, count, size), [*range(len(lead)), spec.ndim]))
    shifts = _shifts(spec, is_portable) & 7
    planes = (wide.astype(np.int32) >> shifts[:, None]) & (2 ** (8 // count) - 1)
    whole = reshape(planes.astype(np.uint8).mT.value, (*lead, size * count))
    return [slice_axis(whole, len(lead), 0, spec.shape[-1])]


def packed(parts: Sequence[Var], spec: Spec) -> Var:
    if dtypes.is_complex(spec.dtype):
        return concatenate([reshape(part, (*spec.shape, 1)) for part in parts], spec.ndim)
    count = layout.per_byte(spec.dtype)
    if count == 1 or not spec.ndim:
        return parts[0]
    *lead, size = layout.stored_spec(spec).shape
    whole = Pad((*lead, size * count), (0,) * spec.ndim, (1,) * spec.ndim)(parts[0])
    groups: Traced = Tracer(reshape(whole, (*lead, size, count)))
    return (groups.astype(np.int32) << _shifts(spec)).sum(-1, np.int32).astype(np.uint8).value

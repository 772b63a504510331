"""Slices at a run-time offset, as gathers and scatters."""

from ferrule import dims, layout
from ferrule.ir import Var
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule_lowering.rules import on


@on(DynamicSlice, DynamicUpdateSlice)
def slice_by_indices(primitive: DynamicSlice | DynamicUpdateSlice, *operands: Var) -> Var:
    """Rewrites a dynamic slice as a gather or a scatter, which the IREE workarounds can handle."""
    return primitive.by_indices(*operands)


@on(DynamicSlice, DynamicUpdateSlice)
def unsafe_slice_by_indices(
    primitive: DynamicSlice | DynamicUpdateSlice, x: Var, *others: Var
) -> Var | None:
    """Rewrites a dynamic slice as a gather or a scatter if a kernel cannot treat it as a view.

    A view needs a block that is sure to fit, and a dtype that `ferrule.layout` does not recode.
    """
    sizes = primitive.sizes if isinstance(primitive, DynamicSlice) else others[0].shape
    fits = all(
        dims.bounds(whole - size)[0] >= 0 for whole, size in zip(x.shape, sizes, strict=True)
    )
    return None if fits and not layout.is_recoded(x.dtype) else primitive.by_indices(x, *others)

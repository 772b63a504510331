"""What PyTorch assumed of the sizes as it traced, beyond their bounds."""

import functools
import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from torch.export import ExportedProgram
from torch.fx.experimental.symbolic_shapes import SYMPY_INTERP
from torch.utils import _pytree as pytree

from ferrule import dims
from ferrule.control.checks import require
from ferrule.errors import ShapeError
from ferrule.numpy.promotion import traced
from ferrule.trace.operands import is_array, spec_of

_NAMES = {
    **SYMPY_INTERP,
    **{"math": math, "inf": math.inf},
    "min": lambda *sizes: functools.reduce(np.minimum, sizes),
    "max": lambda *sizes: functools.reduce(np.maximum, sizes),
}


def _with_sizes(leaf: Any) -> Any:
    if not is_array(leaf) and not isinstance(leaf, np.generic):
        return leaf
    sizes = tuple(map(dims.as_number, spec_of(leaf).shape))
    return SimpleNamespace(size=lambda: sizes) if sizes else leaf


def check_guards(program: ExportedProgram, name: str, leaves: Sequence[Any]) -> None:
    """Checks PyTorch's guards, which are Python expressions. Those on memory layout are skipped."""
    guards = [x for x in program._guards_code if "stride(" not in x and "storage_offset(" not in x]
    if not guards:
        return
    args, kwargs = pytree.tree_unflatten(map(_with_sizes, leaves), program.call_spec.in_spec)
    names = program.module_call_graph[0].signature.forward_arg_names or ()
    given = {"args": args, **dict(zip(names, args, strict=False)), **kwargs}
    for guard in dict.fromkeys(guards):
        holds = eval(guard, {**_NAMES, "L": given})
        message = f"{name}: PyTorch's graph holds only if {guard}"
        if type(holds) in (bool, np.bool_) and not holds:
            raise ShapeError(message)
        require(traced(holds).value, ShapeError, message)

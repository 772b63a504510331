"""Traces NumPy code, transforms it, and runs it on CPU, Vulkan and CUDA through IREE."""

from ferrule import errors, numpy
from ferrule.compiler.jit import jit
from ferrule.compiler.lowering import lower
from ferrule.compiler.targets import Target
from ferrule.compiler.transfer import device_put
from ferrule.control.loops import scan
from ferrule.dims import Dim
from ferrule.errors import FerruleError, ShapeError
from ferrule.ir import Program
from ferrule.numpy.updates import at
from ferrule.runtime.array import Array
from ferrule.runtime.devices import available_targets
from ferrule.spec import Spec
from ferrule.transforms.batch import vmap
from ferrule.transforms.derivatives import grad, jvp, linearize, value_and_grad, vjp
from ferrule.transforms.inspection import eval_shape, program

__all__ = [
    "Array",
    "Dim",
    "FerruleError",
    "Program",
    "ShapeError",
    "Spec",
    "Target",
    "at",
    "available_targets",
    "device_put",
    "errors",
    "eval_shape",
    "grad",
    "jit",
    "jvp",
    "linearize",
    "lower",
    "numpy",
    "program",
    "scan",
    "value_and_grad",
    "vjp",
    "vmap",
]

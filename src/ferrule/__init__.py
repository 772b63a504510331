"""Traces NumPy code, transforms it, and runs it on CPU, Vulkan and CUDA through IREE."""

from ferrule import numpy
from ferrule.control.loops import scan
from ferrule.dims import Dim
from ferrule.errors import FerruleError, ShapeError
from ferrule.ir import Program
from ferrule.numpy.updates import at
from ferrule.spec import Spec
from ferrule.transforms.batch import vmap
from ferrule.transforms.derivatives import grad, jvp, linearize, value_and_grad, vjp
from ferrule.transforms.inspection import eval_shape, program

"""Traces NumPy code, transforms it, and runs it on CPU, Vulkan and CUDA through IREE."""

import inspect as _inspect

from ferrule import debug, errors, nn, numpy, optim, random, testing, tree
from ferrule.autodiff.derivatives import detach, grad, jvp, linearize, value_and_grad, vjp
from ferrule.autodiff.jacobians import hessian, jacfwd, jacrev
from ferrule.bundle.loading import load
from ferrule.bundle.verification import verify
from ferrule.checkpoints import restore, save
from ferrule.compiler.export import Exporter, export
from ferrule.compiler.jit import jit
from ferrule.compiler.lowering import lower
from ferrule.compiler.plans import plan
from ferrule.compiler.profiling.measuring import profile
from ferrule.compiler.reading import from_stablehlo
from ferrule.compiler.recompile import recompile
from ferrule.compiler.targets import Target
from ferrule.compiler.to_c import to_c
from ferrule.compiler.transfer import device_put
from ferrule.control.branches import cond, switch
from ferrule.control.checks import check
from ferrule.control.custom_linear import custom_transpose, custom_vjp
from ferrule.control.custom_rules import custom_jvp
from ferrule.control.foreign import CKernel, MlirKernel, callback, custom_call
from ferrule.control.loops import fori_loop, iterate, scan, while_loop
from ferrule.control.recompute import remat
from ferrule.control.totals import Total
from ferrule.dims import Dim
from ferrule.errors import CheckError, FerruleError, ShapeError
from ferrule.inspection import eval_shape, program
from ferrule.ir import Program
from ferrule.numpy.updates import at
from ferrule.passes import rewrite
from ferrule.pytorch.entry import from_torch
from ferrule.quantized import quantize
from ferrule.review import diff
from ferrule.roots import root
from ferrule.runtime.array import Array
from ferrule.runtime.devices import available_targets
from ferrule.scripting.function import script
from ferrule.spec import Spec
from ferrule.trace.faults import reporting_faults as _reporting_faults
from ferrule.transforms.batch import vmap
from ferrule.transforms.linearity import linear_transpose

__all__ = [
    "Array",
    "CKernel",
    "CheckError",
    "Dim",
    "Exporter",
    "FerruleError",
    "MlirKernel",
    "Program",
    "ShapeError",
    "Spec",
    "Target",
    "Total",
    "at",
    "available_targets",
    "callback",
    "check",
    "cond",
    "custom_call",
    "custom_jvp",
    "custom_transpose",
    "custom_vjp",
    "debug",
    "detach",
    "device_put",
    "diff",
    "errors",
    "eval_shape",
    "export",
    "fori_loop",
    "from_stablehlo",
    "from_torch",
    "grad",
    "hessian",
    "iterate",
    "jacfwd",
    "jacrev",
    "jit",
    "jvp",
    "linear_transpose",
    "linearize",
    "load",
    "lower",
    "nn",
    "numpy",
    "optim",
    "plan",
    "profile",
    "program",
    "quantize",
    "random",
    "recompile",
    "remat",
    "restore",
    "rewrite",
    "root",
    "save",
    "scan",
    "script",
    "switch",
    "testing",
    "to_c",
    "tree",
    "value_and_grad",
    "verify",
    "vjp",
    "vmap",
    "while_loop",
]

# Wrap each public function so that an unexpected exception in Ferrule becomes an InternalError.
for _name in __all__:
    if _inspect.isfunction(_function := globals()[_name]):
        globals()[_name] = _reporting_faults(_function)
        globals()[_name].__module__ = __name__  # so that pickle finds the wrapper
for _class, _name in (Exporter, "add"), (Exporter, "save"), (Program, "bind"), (Total, "collect"):
    setattr(_class, _name, _reporting_faults(getattr(_class, _name)))

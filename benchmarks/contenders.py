"""Makes a workload ready to be called, in Ferrule and in each of its peers."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import ferrule as fr
from ferrule import nesting
from libraries import ferrule_library, jax_library, numpy_library, torch_library
from timing import jax_call

#: Python loops that `torch.compile` would unroll.
_LOOPS = ("rnn", "rnn_grad", "ode", "newton")


class Contender(NamedTuple):
    call: Callable[[], object]
    #: Compiles, and runs nothing.
    compile: Callable[[], object] = lambda: None


def ferrule(workload, size, arch=None, kernels=True):
    function, arguments = workload(ferrule_library(), size)
    compiled = fr.jit(function, target=fr.Target("cpu", arch=arch, kernels=kernels))
    placed = fr.device_put(arguments)
    return Contender(lambda: compiled(*placed), lambda: compiled.compile(*placed))


def jax_jit(workload, size, arch=None):
    return Contender(*jax_call(*workload(jax_library(), size), with_compile=True))


def pytorch(workload, size, arch=None, compiles=False):
    import torch

    if compiles and workload.__name__ in _LOOPS:
        return None
    function, arguments = workload(torch_library("cpu"), size)
    if compiles:
        torch.compiler.reset()
        function = torch.compile(function, dynamic=False)
    call = partial(function, *nesting.mapped(torch.as_tensor, arguments))
    return Contender(call, call) if compiles else Contender(call)


def plain_numpy(workload, size, arch=None):
    library = numpy_library()
    if workload.__name__.endswith(("_grad", "_step")):
        return None
    function, arguments = workload(library, size)
    return Contender(partial(function, *arguments))


#: Each gives None for a workload that it cannot run.
CONTENDERS = {
    "Ferrule": ferrule,
    "jax.jit": jax_jit,
    "PyTorch": pytorch,
    "torch.compile": partial(pytorch, compiles=True),
    "NumPy": plain_numpy,
    "kernels=False": partial(ferrule, kernels=False),
}

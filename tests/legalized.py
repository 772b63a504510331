"""The back end without IREE: what it makes of a function, run by the interpreter."""

import functools
from dataclasses import replace

import numpy as np

import ferrule as fr
from ferrule import layout
from ferrule.ir.verifier import verify
from ferrule.trace.interpreter import interpret, specialize
from ferrule_lowering.iree.module import write_main
from ferrule_lowering.kernels.inspection import with_interpreted_kernels
from ferrule_lowering.pipeline import legalize
from ferrule_lowering.target import Machine
from support import leaves

#: Fixed, so that a test sees the same choices on any host.
CPU = Machine("cpu", True, "x86-64-v3", vector_bytes=32, vector_registers=16)
PLAIN_CPU = replace(CPU, kernels=False)
VULKAN = Machine("vulkan", True, vector_bytes=4)
CUDA = Machine("cuda", True, "sm_80", vector_bytes=4)
PLAIN_VULKAN = replace(VULKAN, kernels=False)
DEFAULT_CUDA = replace(CUDA, kernels=False, small_loops=True)


class Legalized:
    def __init__(self, function, *args, machine=CPU):
        traced = fr.program(function, *args)
        self.signature, self.program = traced.signature, legalize(traced, machine)[0]
        self.specs, self.machine = traced.output_specs, machine
        verify(self.program)

    @functools.cached_property
    def text(self):
        return write_main(self.program, self.signature, {}, self.machine).text

    def __call__(self, *args, **sizes):
        """`sizes` gives each `Dim` its value. A kernel runs the operations that it stands for."""
        return self._run(self.program, args, sizes)

    def by_kernel_code(self, *args, traffic=None, **sizes):
        """The same, with the code of each kernel verified, and run by its own interpreter."""
        return self._run(with_interpreted_kernels(self.program, traffic), args, sizes)

    def _run(self, program, args, sizes):
        program = specialize(program, sizes) if sizes else program
        results = interpret(program, [layout.to_stored(np.asarray(x)) for x in leaves(args)])
        results = map(layout.from_stored, results, self.specs)
        return self.signature.results.unflatten(results)

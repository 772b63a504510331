"""Runs a target's kernels on their interpreter, which needs no compiler and no device."""

from typing import NamedTuple

import numpy as np

import ferrule as fr
from ferrule import layout
from ferrule.trace.interpreter import interpret
from ferrule.trace.running import at_sizes_of
from ferrule_lowering.kernels.inspection import with_interpreted_kernels
from fuzz.isolation import described
from fuzz.oracle import outcome

#: In elements. The interpreter takes one thread at a time, and so a minute for a larger array.
_LARGEST = 2**14
_CHECKS = IndexError, ZeroDivisionError, ValueError, OverflowError, fr.CheckError


class Interpreted(NamedTuple):
    target: fr.Target

    def verdict(self, oracle):
        program = oracle.program
        if any(np.size(x) > _LARGEST for args in oracle.case.calls for x in args):
            return None
        try:
            code = with_interpreted_kernels(oracle.legalized(self.target))

            def run(*args):
                stored = [layout.to_stored(np.asarray(x)) for x in args]
                results = interpret(at_sizes_of(code, program.input_specs, args), stored)
                specs = at_sizes_of(program, program.input_specs, args).output_specs
                return map(layout.from_stored, results, specs)

            return oracle.judge([outcome(run, args, _CHECKS) for args in oracle.case.calls])
        except Exception as error:
            return described(error)

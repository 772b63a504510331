"""Runs a target's kernels on their interpreter, which needs no compiler and no device."""

from typing import NamedTuple

import numpy as np

import ferrule as fr
from ferrule import layout
from ferrule.trace.interpreter import interpret
from ferrule.trace.running import at_sizes_of
from ferrule_lowering import cost
from ferrule_lowering.kernels.inspection import with_interpreted_kernels
from fuzz.isolation import described
from fuzz.oracle import outcome

#: In operations on one element, and in elements. More would take the interpreter many seconds.
_MOST_WORK, _LARGEST = 2**17, 2**12
_CHECKS = IndexError, ZeroDivisionError, ValueError, OverflowError, fr.CheckError


def _is_too_large(program, args):
    sized = at_sizes_of(program, program.input_specs, args)
    return any(np.size(x) > _LARGEST for x in args) or cost.work(sized) > _MOST_WORK


class Interpreted(NamedTuple):
    target: fr.Target

    def verdict(self, oracle):
        program = oracle.program
        if any(_is_too_large(program, args) for args in oracle.case.calls):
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

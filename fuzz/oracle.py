"""What the interpreter gives for a case, and whether another result is as right."""

import re
from unittest import mock

import ml_dtypes
import numpy as np

import ferrule as fr
from ferrule import dtypes
from ferrule.compiler.lowering import machine_of
from ferrule.ir.verifier import verify
from ferrule.numpy import statistics
from ferrule.rounding.hooks import hooked
from ferrule.trace.running import at_sizes_of
from ferrule_lowering.pipeline import legalize
from fuzz import listed, plain, rounding
from fuzz.case import crashes_numpy, quietly

#: A few runs only sample the errors, so a result may lie this many times their spread outside them.
MARGIN = 2
_FIRST_RUNS, _MOST_RUNS = 4, 48
#: What a call may raise, for the values that it is given.
_CHECKS = IndexError, fr.CheckError, ZeroDivisionError, np.linalg.LinAlgError, ValueError
_MUST_RAISE = "IndexError", "CheckError"
EXACT, ROUNDED, OPEN = "exact", "rounded", "left open"
#: NumPy differs, but agrees once it is changed as fuzz/listed.py says. That fails no run.
KNOWN = "known to differ"
VERDICTS = EXACT, ROUNDED, OPEN, KNOWN


def _as_numpy_finds_them(reduction, x):
    """NumPy's variance keeps the rounding error of its mean, which ours takes out."""
    mean = reduction.of("sum", x) / reduction.count(dtypes.real_dtype(x.dtype))
    return mean, reduction.of("sum", np.abs(x - reduction.spread(mean)) ** 2)


def outcome(function, args, errors=fr.FerruleError):
    """The results as arrays, or the name of the error that the values caused."""
    try:
        with quietly():
            return [np.array(y) for y in function(*args)]
    except (fr.errors.CompileError, fr.errors.ExecutionError):
        raise
    except errors as error:
        return next((kind for kind in _CHECKS if isinstance(error, kind)), type(error)).__name__


class Oracle:
    def __init__(self, case):
        self.case = case
        with quietly():
            self.program = fr.program(case.function(), *case.specs)
        verify(self.program)
        self.expected = [outcome(self.program, args) for args in case.calls]
        self._runs, self._legalized = {}, {}

    def legalized(self, target):
        """The program with that target's kernels."""
        if target not in self._legalized:
            self._legalized[target] = legalize(self.program, machine_of(target))[0]
        return self._legalized[target]

    @property
    def raises(self):
        return any(isinstance(each, str) for each in self.expected)

    def against_numpy(self):
        """A verdict, or None if NumPy has no answer, as for a derivative."""
        if re.search(r"fr\.(grad|jvp|vjp|jac)", self.case.body):
            return None
        if crashes_numpy(self.case.body, [np.asarray(x) for xs in self.case.calls for x in xs]):
            return None
        verdict = self._against(np)
        if verdict not in (*VERDICTS, None) and self._against(listed.np) in VERDICTS:
            return KNOWN
        return verdict

    def _against(self, numpy):
        function = self.case.function(np=numpy, fr=plain)
        found = [outcome(function, args, Exception) for args in self.case.calls]
        # A clear error is allowed, and only an index or a check must fail as it does in NumPy.
        has_answer = [
            not isinstance(ours, str) and (not isinstance(x, str) or x in _MUST_RAISE)
            for x, ours in zip(found, self.expected, strict=True)
        ]
        agreed = [
            x if keep else y for x, y, keep in zip(found, self.expected, has_answer, strict=True)
        ]
        values = [var for each in self.program.walk() for var in (*each.operands, *each.results)]
        narrow = {x.dtype for x in values if dtypes.is_float(x.dtype) and x.dtype.itemsize < 4}
        unit = max((float(ml_dtypes.finfo(dtype).eps) for dtype in narrow), default=0.0)
        verdict = self.judge(agreed, unit=unit) if any(has_answer) else None
        if verdict not in (*VERDICTS, None) and re.search("var|std", self.case.body):
            with mock.patch.object(statistics, "mean_and_squares", _as_numpy_finds_them):
                verdict = Oracle(self.case).judge(agreed, unit=unit)
        return verdict

    def judge(self, outcomes, **allowed):
        """One of VERDICTS, or else what is wrong."""
        verdicts = [self._judge(call, found, allowed) for call, found in enumerate(outcomes)]
        wrong = [verdict for verdict in verdicts if verdict not in VERDICTS]
        return wrong[0] if wrong else max(verdicts, key=VERDICTS.index)

    def _judge(self, call, found, allowed):
        expected = self.expected[call]
        both_ran = not (isinstance(found, str) or isinstance(expected, str))
        if both_ran and _types(found) != _types(expected):
            return f"wrong type: {_types(found)} for {_types(expected)}"
        if both_ran and any(x.dtype == bool and x.view("u1").max(initial=0) > 1 for x in found):
            return "wrong value: a boolean is neither 0 nor 1"
        if not (complaint := _difference(found, [expected])):
            return EXACT
        for count in (_FIRST_RUNS, _MOST_RUNS):
            try:
                runs = [expected, *(self._run(call, number, allowed) for number in range(count))]
            except rounding.LeftOpen:
                return OPEN
            if len({isinstance(run, str) and run for run in runs}) > 1:
                return OPEN  # rounding decides whether it raises
            if not (complaint := _difference(found, runs)):
                return ROUNDED
        return complaint

    def _run(self, call, number, allowed):
        if (key := (call, number, *allowed.items())) not in self._runs:
            args = self.case.calls[call]
            program = at_sizes_of(self.program, self.program.input_specs, args)
            self._runs[key] = outcome(hooked(program, rounding.Errors(number, **allowed)), args)
        return self._runs[key]


def _types(arrays):
    return [f"{x.dtype}{list(x.shape)}" for x in arrays]


def _difference(found, runs):
    if isinstance(found, str) or isinstance(runs[0], str):
        found, expected = (x if isinstance(x, str) else "a result" for x in (found, runs[0]))
        return None if found == expected else f"wrong error: {found} for {expected}"
    for number, x in enumerate(found):
        with quietly():
            is_wrong = ~_within(x, np.stack([run[number] for run in runs]))
        if is_wrong.any():
            place = tuple(map(int, np.argwhere(is_wrong)[0]))
            return (
                f"wrong value: {x[place]} for {runs[0][number][place]} at {place} of result "
                f"{number}, and {is_wrong.sum() - 1} more of {x.size}"
            )
    return None


def _within(x, runs):
    """Where the runs disagree on an integer, or on being finite, the element can be anything."""
    if dtypes.is_complex(x.dtype):
        return _within(x.real, runs.real) & _within(x.imag, runs.imag)
    if not dtypes.is_float(x.dtype):
        return (x == runs[0]) | (runs != runs[0]).any(0)
    x, runs = (each.astype(np.float64) for each in (x, runs))
    is_same = (runs == runs[0]) | (np.isnan(runs) & np.isnan(runs[0]))
    least, greatest = runs.min(0), runs.max(0)
    reach = MARGIN * (greatest - least)
    is_near = (x >= least - reach) & (x <= greatest + reach)
    is_unsettled = ~is_same.all(0) & ~np.isfinite(reach)
    return is_near | is_unsettled | (x == runs[0]) | (np.isnan(x) & np.isnan(runs[0]))

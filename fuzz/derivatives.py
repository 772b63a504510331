"""Compares a case's forward derivative with finite differences, and its reverse one with that."""

import re
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np

import ferrule as fr
from ferrule import dtypes
from ferrule.ops.pointwise import Convert, Elementwise
from fuzz.case import quietly

#: A derivative is wrong if it is so at both. The first may drown in the rounding of a large sum.
STEPS = 2.0**-17, 2.0**-11
_NARROW = r"(np|ml_dtypes)\.b?float(4|8|16|32)\w*"
#: These have a derivative by convention, or none, where differences see a slope.
_UNLIKE_DIFFERENCES = r"detach|\.view\(|spacing|nextafter"
_STAIRCASES = "floor", "ceil", "rint", "fmod"
_WAVES = "sin", "cos"


def check_derivatives(case):
    """ "agrees", what is wrong, or None if there is no derivative to compare.

    It works in float64. Unless the case is smooth, its values are drawn anew, to have no ties.
    """
    if re.search(_UNLIKE_DIFFERENCES, case.body):
        return None
    body = re.sub(_NARROW, "np.float64", case.body).replace("complex64", "complex128")
    whole, rng = replace(case, body=body).function(), np.random.default_rng(case.seed)

    def like(x):
        real = rng.standard_normal(x.shape)
        return real + 1j * rng.standard_normal(x.shape) if dtypes.is_complex(x.dtype) else real

    moving = [n for n, x in enumerate(case.values) if _is_inexact(x)]
    if not moving or max(np.size(x) for x in case.values) > 20_000:
        return None
    fixed = list(case.values)
    point, direction = (tuple(np.asarray(like(fixed[n])) for n in moving) for _ in range(2))
    if case.is_smooth:
        point = tuple(fixed[n] for n in moving)

    def function(inputs, others):
        given = dict(enumerate(others)) | dict(zip(moving, inputs, strict=True))
        return [y for y in whole(*given.values()) if _is_inexact(y) and y.dtype.itemsize >= 8]

    def derivatives(point, direction, others):
        results, pullback = fr.vjp(lambda *inputs: function(inputs, others), *point)
        tangents = fr.jvp(lambda *inputs: function(inputs, others), point, direction)[1]
        return results, tangents, pullback(tangents)

    try:
        with quietly():
            results, tangents, cotangents = fr.program(derivatives, point, direction, fixed)(
                point, direction, fixed
            )
            primal = fr.program(function, point, fixed)

            def at(step):
                return primal(
                    tuple(x + step * d for x, d in zip(point, direction, strict=True)), fixed
                )

            def wrong_at(step):
                around = [at(step * multiple) for multiple in (-2, -1, 1, 2)]
                wrong = map(partial(_against_differences, step), tangents, results, *around)
                return next(filter(None, wrong), None)

            complaint, reach = wrong_at(STEPS[0]) and wrong_at(STEPS[1]), 2 * STEPS[0]
            if complaint and _steps_met(lambda: at(-reach)) != _steps_met(lambda: at(reach)):
                return None  # differences cannot follow stairs or waves that are finer than a step
            complaint = complaint or _against_forward(tangents, cotangents, direction)
    except fr.FerruleError:
        return None
    return complaint or ("agrees" if any(np.any(each) for each in tangents) else None)


def _steps_met(run):
    """What each rounding to a whole number gives, and which half of a wave each sine is in."""
    met = []

    def noting(plain, is_step):
        def evaluate(primitive, *operands):
            result = plain(primitive, *operands)
            if dtypes.is_float(operands[0].dtype) and is_step(primitive):
                whole = np.trunc(np.divide(*operands)) if len(operands) == 2 else result
                whole = np.trunc(operands[0] / np.pi) if primitive.name in _WAVES else whole
                met.append(np.asarray(whole).tobytes())
            return result

        return evaluate

    rounding = noting(Elementwise.evaluate, lambda each: each.name in _STAIRCASES + _WAVES)
    casting = noting(Convert.evaluate, lambda each: dtypes.is_integer(each.dtype))
    with (
        patch.object(Elementwise, "evaluate", rounding),
        patch.object(Convert, "evaluate", casting),
    ):
        run()
    return met


def _is_inexact(x):
    return hasattr(x, "dtype") and dtypes.is_inexact(x.dtype)


def _against_differences(step, tangent, middle, far_left, left, right, far_right):
    """The four slopes between five points differ by as much as their mean can be off."""
    points = np.stack([far_left, left, middle, right, far_right])
    slopes = np.diff(points, axis=0) / step
    estimate = (slopes[1] + slopes[2]) / 2
    rounding = 64 * np.finfo(float).eps * np.abs(points).max(0, initial=1) / step
    error = 4 * np.abs(slopes - estimate).max(0) + rounding
    # Near the end of the range, the terms of a tangent may overflow though their sum would not.
    is_in_range = np.abs(estimate) < np.finfo(float).max * step
    is_wrong = np.isfinite(error) & is_in_range & ~(np.abs(tangent - estimate) <= error)
    if not is_wrong.any():
        return None
    place = tuple(np.argwhere(is_wrong)[0])
    return f"wrong derivative: {np.asarray(tangent)[place]} for {np.asarray(estimate)[place]}"


def _against_forward(tangents, cotangents, direction):
    """With J the derivative and t = J d, both t . t and (J' t) . d are the same number."""
    forward = sum(np.vdot(t, t).real for t in tangents)
    terms = [np.conj(c) * d for c, d in zip(cotangents, direction, strict=True)]
    backward, size = sum(x.sum().real for x in terms), sum(np.abs(x).sum() for x in terms)
    # Half the digits may go to cancellation inside the function.
    if abs(forward - backward) > np.finfo(float).eps ** 0.5 * (1 + size + forward):
        return f"wrong reverse derivative: {backward} for {forward}"
    return None

"""Guesses a hint for a common mistake from the text of the user's line.

The guess is needed because NumPy's protocols do not say which function asked for a value.
"""

import os
import re
import sys
import traceback
from itertools import islice

from ferrule.source import is_users, user_location

#: The variable through which code rewritten by `script` calls Ferrule. It is not a valid
#: identifier, so user code cannot clash with it.
SCRIPT_RUNTIME = ".runtime"
_ADVICE = {
    r"\.dot\(": "A plain array's .dot cannot take a traced array: write a @ b.",
    r"\bmath\.": "Use NumPy's function in place of math's.",
    r"(?<![\w.])(max|min)\(": "Use np.maximum or np.minimum in place of Python's.",
    r"\bnp\.(float|u?int|complex)\d+\(": "Cast with .astype.",
    r"\bnp\.[rc]_\[": "Use np.concatenate or np.column_stack.",
    r"\bnp\.random\.": "Draw random numbers with fr.random.",
    r"\b(vectorize|apply_along_axis)\(": "Map the function with fr.vmap.",
}
_IN_OUR_LINALG = "cho_solve", "cholesky", "expm", "inv", "lu", "solve", "solve_triangular"


def _users_code() -> str:
    return location.code if (location := user_location()) else ""


def with_advice(hint: str) -> str:
    code = _users_code()
    slips = (text for slip, text in _ADVICE.items() if re.search(slip, code))
    return " ".join([*_for_scipy(), *slips, hint])


def _for_scipy() -> list[str]:
    """Returns advice for the case where SciPy, called by the user, asked for a traced value."""
    names: list[str] = []
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if is_users(frame):
            break
        if str(frame.f_globals.get("__name__")).startswith("scipy."):
            # SciPy's decorators hold the function in `f`.
            names += frame.f_code.co_name, getattr(frame.f_locals.get("f"), "__name__", "")
    for name in filter(_IN_OUR_LINALG.__contains__, names):
        return [f"Call ferrule.numpy.linalg.{name} in place of SciPy's."]
    if names and not os.environ.get("SCIPY_ARRAY_API"):
        return [
            "Many SciPy functions can be traced if SCIPY_ARRAY_API=1 is set before SciPy is "
            "imported."
        ]
    return []


def is_scripted() -> bool:
    """Whether `script` has rewritten the user's line, so that advice to use it would not help."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()) if is_users(frame))
    return any(SCRIPT_RUNTIME in each.f_code.co_freevars for each in islice(frames, 1))


def tests_a_condition() -> bool:
    """Whether `bool()` was likely called by the user's line, not inside `arange` or the like."""
    code = _users_code()
    has_keyword = re.search(r"\b(if|elif|while|and|or|not|assert|bool|in)\b", code)
    return bool(has_keyword) or not re.search(r"\b(arange|linspace|logspace|geomspace)\(", code)


def ways_to_make_arrays() -> str:
    """Returns the end of the hint "Make the array with ...".

    If the user's code already uses `ferrule.numpy`, the hint does not suggest importing it.
    """
    location, ours = user_location(), sys.modules.get("ferrule.numpy")
    names = ["np", *re.findall(r"(\w+)\.", _users_code())]
    for frame, line in traceback.walk_stack(sys._getframe()):
        if location and location[:2] == (frame.f_code.co_filename, line):
            scope = {**frame.f_globals, **frame.f_locals}
            if any(scope.get(name) is ours for name in names):
                return (
                    "np.zeros, np.empty or np.asarray inside the traced function. Functions that "
                    "docs/numpy.md does not list take and return only plain arrays"
                )
    return (
        "np.zeros_like(x, shape=...), np.asarray(a, like=x), np.arange(n, like=x) or "
        "`import ferrule.numpy as np`"
    )

"""The way out of a common slip, guessed from the user's line, as NumPy does not tell who asked."""

import os
import re
import sys
import traceback
from itertools import islice

from ferrule.source import is_users, user_location

#: The variable through which rewritten code calls Ferrule. No source can name it.
SCRIPT_RUNTIME = ".runtime"
_ADVICE = {
    r"\.dot\(": "A plain array's methods take no traced one: write a @ b.",
    r"\bmath\.": "Use NumPy's function in place of math's.",
    r"(?<![\w.])(max|min)\(": "Use np.maximum or np.minimum in place of Python's.",
    r"\bnp\.(float|u?int|complex)\d+\(": "Cast with .astype.",
    r"\bnp\.[rc]_\[": "Use np.concatenate or np.column_stack.",
    r"\bnp\.random\.": "Draw with fr.random.",
    r"\b(vectorize|apply_along_axis)\(": "Map with fr.vmap.",
}
_IN_OUR_LINALG = "cho_solve", "cholesky", "expm", "inv", "lu", "solve", "solve_triangular"


def _users_code() -> str:
    return location.code if (location := user_location()) else ""


def with_advice(hint: str) -> str:
    code = _users_code()
    slips = (text for slip, text in _ADVICE.items() if re.search(slip, code))
    return " ".join([*_for_scipy(), *slips, hint])


def _for_scipy() -> list[str]:
    """If the user's line has called SciPy, and that has asked for a value."""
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
            "Many of SciPy's functions trace if SCIPY_ARRAY_API=1 is set before it is imported."
        ]
    return []


def is_scripted() -> bool:
    """Whether `script` has rewritten the user's line, so that advice to use it would not help."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()) if is_users(frame))
    return any(SCRIPT_RUNTIME in each.f_code.co_freevars for each in islice(frames, 1))


def tests_a_condition() -> bool:
    """Whether the user's line may itself ask for a truth value, and not a function in it."""
    code = _users_code()
    has_keyword = re.search(r"\b(if|elif|while|and|or|not|assert|bool|in)\b", code)
    return bool(has_keyword) or not re.search(r"\b(arange|linspace|logspace|geomspace)\(", code)


def ways_to_make_arrays() -> str:
    """Completes "Make the array with", without advising an import that the user has."""
    location, ours = user_location(), sys.modules.get("ferrule.numpy")
    names = ["np", *re.findall(r"(\w+)\.", _users_code())]
    for frame, line in traceback.walk_stack(sys._getframe()):
        if location and location[:2] == (frame.f_code.co_filename, line):
            scope = {**frame.f_globals, **frame.f_locals}
            if any(scope.get(name) is ours for name in names):
                return (
                    "np.zeros, np.empty or np.asarray inside the traced function. What "
                    "docs/numpy.md does not list takes and makes only plain arrays"
                )
    return "np.zeros_like(x), like=x or `import ferrule.numpy as np`"

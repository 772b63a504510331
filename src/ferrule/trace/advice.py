"""The way out of a common slip, guessed from the user's line, as NumPy does not tell who asked."""

import re
import sys
import traceback

from ferrule.source import user_location

_ADVICE = {
    r"\.dot\(": "A plain array's methods take no traced one: write a @ b.",
    r"\bmath\.": "Use NumPy's function in place of math's.",
    r"(?<![\w.])(max|min)\(": "Use np.maximum or np.minimum in place of Python's.",
    r"\bnp\.(float|u?int|complex)\d+\(": "Cast with .astype.",
    r"\bnp\.[rc]_\[": "Use np.concatenate or np.column_stack.",
    r"\bnp\.random\.": "Draw with fr.random.",
    r"\b(vectorize|apply_along_axis)\(": "Map with fr.vmap.",
}


def _users_code() -> str:
    return location.code if (location := user_location()) else ""


def with_advice(hint: str) -> str:
    code = _users_code()
    return " ".join([*(text for slip, text in _ADVICE.items() if re.search(slip, code)), hint])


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
        if location == (frame.f_code.co_filename, line):
            scope = {**frame.f_globals, **frame.f_locals}
            if any(scope.get(name) is ours for name in names):
                return (
                    "np.zeros, np.empty or np.asarray inside the traced function. np.ndarray(...), "
                    "and what docs/numpy.md does not list, take and make only plain arrays"
                )
    return "np.zeros_like(x), like=x or `import ferrule.numpy as np`"

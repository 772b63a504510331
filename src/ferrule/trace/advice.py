"""The way out of a common slip, guessed from the user's line, as NumPy does not tell who asked."""

import re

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


def with_advice(hint: str) -> str:
    code = location.code if (location := user_location()) else ""
    return " ".join([*(text for slip, text in _ADVICE.items() if re.search(slip, code)), hint])

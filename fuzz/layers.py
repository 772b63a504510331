"""One family of programs for each schedule: a few layers of the work that the schedule is for.

The templates are written as in templates.py. `{w(...)}` is a new argument of the dtype of `x`.
"""

import random
import re
import textwrap
from dataclasses import dataclass, field

import numpy as np

from ferrule import dtypes
from fuzz import layer_templates as tables
from fuzz.case import Case, quietly
from fuzz.generator import Scope, with_symbolic_size
from fuzz.values import weighted

#: One NaN soon fills a product's result, and would hide any other fault in it.
_STYLES = {"normal": 30, "ties": 10, "special": 1, "wide": 0.5, "constant": 1}
_FLOATS = {"float32": 16, "float64": 3, "float16": 0.5}
_LENGTHS = {1: 3, 2: 5, 3: 4, 4: 2, 6: 0.5}
#: Of the programs, these have sizes past the real thresholds. The others need `--schedule`.
_LARGE_SHARE = 0.2


class _Layers(Scope):
    def _require_numpys_rules(self, text, result):
        """The templates cast each narrow operand themselves."""


@dataclass(frozen=True)
class Family:
    templates: dict
    #: For each axis of the first argument, the sizes to choose from.
    small: list
    large: list
    dtypes: dict = field(default_factory=_FLOATS.copy)
    lengths: dict = field(default_factory=_LENGTHS.copy)

    def __call__(self, seed, symbolic_share=0.25):
        rng = random.Random(seed)
        scope = _Layers(rng, styles=_STYLES)
        axes = rng.choice(self.large if rng.random() < _LARGE_SHARE else self.small)
        first = scope.argument(map(rng.choice, axes), weighted(rng, self.dtypes))
        scope.own.append(first.name)
        with quietly():
            for number in range(weighted(rng, self.lengths)):
                is_own = not number or rng.random() < 0.6
                scope.add_statement(
                    chosen=weighted(rng, self.templates if is_own else tables.BETWEEN)
                )
        results = scope.unread or [first.name]
        lines = scope.body(results)
        are_floats = all(dtypes.is_float(scope.names[name].dtype) for name in results)
        if are_floats and dtypes.is_float(first.dtype) and rng.random() < 0.35:
            lines = _with_pullback(scope, lines)
        case = Case(seed, scope.arguments, "\n".join(lines), donates=rng.random() < 0.15)
        case = case.without_unused()
        is_symbolic = rng.random() < symbolic_share
        return with_symbolic_size(rng, case, allows_huge=False) if is_symbolic else case


def _with_pullback(scope, lines):
    """The lines as a function, which is differentiated in up to three of its float arguments."""
    used = dict.fromkeys(re.findall(r"\ba\d+\b", "\n".join(lines)))
    floats = [name for name in used if np.asarray(scope.names[name]).dtype.kind == "f"]
    names = ", ".join(floats[: scope.rng.randint(1, 3)])
    function, result = (f"{letter}{next(scope.numbers)}" for letter in "gv")
    return [
        f"def {function}({names}):",
        textwrap.indent("\n".join(lines), "    "),
        f"{result} = fr.vjp({function}, {names})",
        f"return [*{result}[1]({result}[0])]",
    ]


_FEW, _SOME = (1, 2, 3, 5), (2, 3, 4, 7, 8, 9, 16, 17)
_LONG = 31, 32, 33, 64, 65, 100, 128, 129
_INTEGERS = {"int32": 4, "int64": 2, "uint8": 1, "int16": 0.5, "bool": 0.5}
FAMILIES = {
    "rows": Family(
        tables.ROWS,
        [[_SOME, _SOME], [_FEW, _FEW, _SOME], [_FEW, _LONG]],
        [[(130, 257, 300), _LONG], [(8, 9, 20), (1000, 1024, 4099)], [_SOME, _LONG, _LONG]],
    ),
    "attention": Family(
        tables.ATTENTION,
        [[(1, 2), (1, 2, 4), (1, 3, 5, 8, 9), (2, 4, 6)], [(2, 3), (4, 7, 12), (2, 4)]],
        [[(1, 2), (2, 4), (65, 130, 200), (8, 16, 20)], [(2, 70), (33, 129), (8, 32)]],
    ),
    "windows": Family(
        tables.WINDOWS,
        [[(1, 2), (4, 5, 7), (3, 4, 6), (1, 2, 4)], [_FEW, (7, 9, 16), (2, 3, 4)]],
        [[(1, 2, 5), (14, 17, 28), (14, 19), (3, 8, 16, 24)], [_FEW, (200, 257), (8, 16, 34)]],
    ),
    "sequences": Family(
        tables.SEQUENCES,
        [[_LONG], [_SOME], [(513, 600)], [_FEW, _LONG], [_SOME, _SOME]],
        [[(8200, 17_000, 40_001)], [(3, 9), (1030, 5000)], [(300, 2100), (4, 33)]],
        _FLOATS | _INTEGERS,
    ),
    "batches": Family(
        tables.BATCHES,
        [[(2, 3, 5, 9), (2, 3, 4, 8)], [(1, 2, 3), (2, 9, 33, 40)]],
        [[(129, 300), (2, 3, 9)], [_FEW, (130, 300)]],
        lengths={1: 3, 2: 1},  # Mesa takes seconds to compile each nest of loops
    ),
    "loops": Family(
        tables.LOOPS,
        [[_FEW, _SOME], [_SOME, _FEW], [_SOME]],
        [[(16, 33, 130), (16, 64)], [(1100, 9001)], [(1030,), (3, 8)]],
    ),
    "weights": Family(
        tables.WEIGHTS,
        [[_FEW, (8, 32, 64)], [(32, 64)], [(9, 15, 16, 17), (8, 32)]],
        [[(1, 2, 4), (256, 320, 512)], [(17, 33, 50), (64, 96, 160)], [(2,), (9, 20), (64, 128)]],
        {"float32": 1},
    ),
    "extents": Family(
        tables.EXTENTS,
        [[_SOME], [_LONG], [_SOME, _SOME]],
        [[(8200, 20_001)], [(130, 300), _LONG]],
        _FLOATS | _INTEGERS,
    ),
    "matrices": Family(
        tables.MATRICES,
        [[(2, 3, 4), (2, 3, 4)], [(2, 3), (2, 3), (2, 3)]],
        [[(9, 17, 35, 70, 130), (8, 17, 33)], [(40, 130), (3, 4), (4,)]],
        {"float32": 4, "float64": 4, "complex64": 1},
    ),
}

"""Runs both sides on the interpreter, with the same seeded inputs."""

import functools
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from ferrule import dims, dtypes
from ferrule.bundle.signatures import draw, sized
from ferrule.bundle.tolerances import compare
from ferrule.compiler import reading
from ferrule.dims import Shape
from ferrule.dtypes import NumPyArray
from ferrule.errors import FerruleError
from ferrule.ir import Program
from ferrule.review.graph import Graph, port_names
from ferrule.review.report import Difference, Run
from ferrule.review.sources import Document
from ferrule.rounding import Reference
from ferrule.spec import Spec, static
from ferrule.trace.interpreter import specialize


class _Runner:
    def __init__(self, document: Document, graph: Graph) -> None:
        function = graph.function
        name, constants = function.operation.get("sym_name"), document.constants()
        self.program: Program = document.program or reading.read_function(
            graph.module, name, constants or ()
        )
        self.stored = list(document.stored().values())
        self.names = port_names(function.parameters, "arg")[: len(self.program.inputs)]
        self.results = port_names(function.results, "result")[: len(self.program.outputs)]

    def shapes(self, sizes: dict[str, int]) -> dict[str, Shape]:
        specs = zip(self.names, self.program.input_specs, strict=True)
        return {name: sized(spec, sizes).shape for name, spec in specs}

    def __call__(self, sizes: dict[str, int], trial: int) -> Reference:
        program = specialize(self.program, sizes)
        free = list(zip(self.names, program.input_specs, strict=True))[len(self.stored) :]
        drawn = [_drawn(name, spec, trial) for name, spec in free]
        return Reference(program, self.stored + drawn)


def _drawn(name: str, spec: Spec, trial: int) -> NumPyArray:
    """Each trial is tamer than the last, for indices, logarithms and checks."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), trial])
    if trial == 0 and dtypes.is_integer(spec.dtype):
        return np.asarray(rng.integers(0, 10, static(spec.shape)), spec.dtype)
    return draw(spec, rng, signed=trial < 2)


def run_both(documents: tuple[Document, Document], graphs: tuple[Graph, Graph]) -> Run:
    try:
        old, new = map(_Runner, documents, graphs)
    except FerruleError as error:
        return Run(obstacle=error.message)
    sizes = _sizes(old.program, new.program)
    before, after = old.shapes(sizes), new.shapes(sizes)
    if before.keys() != after.keys() and list(before.values()) == list(after.values()):
        new.names = old.names  # what was only renamed gets the same values
    elif unlike := [name for name, shape in before.items() if after.get(name, shape) != shape]:
        return Run(obstacle=f"the shape of {unlike[0]} differs, so no input fits both sides")
    trials, obstacle = [], "every result is NaN on the inputs that were drawn"
    for trial in range(3):
        try:
            runs = old(sizes, trial), new(sizes, trial)
        except FerruleError as error:
            obstacle = error.message
            continue
        sides = zip(runs, (old.results, new.results), strict=True)
        if not all(_is_all_nan(x) for run, names in sides for x in run.results[: len(names)]):
            trials.append(list(_differences(*runs, old.results, new.results)))
    worst = [max(each, key=_severity) for each in zip(*trials, strict=True)]
    return Run(worst) if trials else Run(obstacle=obstacle)


def _is_all_nan(x: NumPyArray) -> bool:
    return bool(x.size and np.isnan(x).all())


def _severity(difference: Difference) -> tuple[bool, float]:
    return difference.verdict == "different", difference.absolute or 0


def _sizes(*programs: Program) -> dict[str, int]:
    """A small size for each `Dim`, within the bounds of both sides."""
    bounds: dict[str, tuple[float, float]] = {}
    for program in programs:
        for name, symbol in dims.symbols(n for x in program.input_specs for n in x.shape).items():
            (low, high), (least, greatest) = bounds.get(name, symbol.bounds()), symbol.bounds()
            bounds[name] = max(low, least), min(high, greatest)
    return {name: int(min(low + 6, high)) for name, (low, high) in bounds.items()}


def _differences(
    old: Reference, new: Reference, old_names: Sequence[str], new_names: Sequence[str]
) -> Iterator[Difference]:
    if len(old_names) == len(new_names) and set(old_names) != set(new_names):
        old_names = new_names
    bounds = functools.cache(lambda: (old.bounds(new), new.bounds(old)))
    for name in dict.fromkeys([*old_names, *new_names]):
        if name not in old_names or name not in new_names:
            yield Difference(name, "different")
            continue
        i, j = old_names.index(name), new_names.index(name)
        before, after = old.results[i], new.results[j]
        if before.shape != after.shape:
            yield Difference(name, "different")
            continue
        _, absolute, relative = compare(after, before, 0)
        verdict = "different" if absolute else "identical"
        # Even where rounding can explain a tenth of the result, a reviewer should hear of it.
        if absolute and relative < 0.1:
            bound = np.maximum(bounds()[0][i], bounds()[1][j])
            # The last place of either dtype may differ.
            if compare(after, before, bound).agrees or compare(before, after, bound).agrees:
                verdict = "rounding"
        yield Difference(name, verdict, absolute, relative)

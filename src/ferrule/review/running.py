"""Runs both sides on the same inputs, and judges how their results differ."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ferrule import dims, dtypes, shapes
from ferrule.bundle.tolerances import changed, compare
from ferrule.compiler import reading
from ferrule.compiler.compiled import compiled_call
from ferrule.compiler.targets import Target
from ferrule.control.scan import Scan
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import FerruleError
from ferrule.ir import Program
from ferrule.review import trials
from ferrule.review.graph import Graph, port_names
from ferrule.review.report import Difference, Run
from ferrule.review.sources import Document
from ferrule.review.trials import Trial
from ferrule.rounding import Reference, narrowest_float
from ferrule.rounding.widening import in_float64
from ferrule.runtime.array import on_device
from ferrule.runtime.devices import get_device
from ferrule.spec import Spec
from ferrule.trace.interpreter import interpret, specialize
from ferrule.trace.operands import spec_of

Sizes = Mapping[str, Size]
#: The size of each `Dim` in a trial, and the flat arguments of each side.
_Arguments = tuple[Sizes, list[list[NumPyArray]]]
_Outcome = tuple[Trial, list[Difference]]
#: A difference counts as rounding only if running in float64 shrinks it to this fraction.
_SHRUNK = 1e-3
#: A relative difference this large is reported even if rounding could explain it.
_MOST_ROUNDING = 0.1
#: In a larger result, such as a cache, only the elements that differ are compared.
_LARGEST_WHOLE = 2**20
#: Seconds to interpret an operation and an element, and to compile a module and an operation.
_PER_STEP, _PER_ELEMENT, _PER_MODULE, _PER_OPERATION = 2e-5, 2e-9, 0.6, 1.5e-3


class _Side:
    def __init__(self, document: Document, graph: Graph) -> None:
        function = graph.function
        name, constants = function.operation.get("sym_name"), dict(document.constants())
        self.program: Program = document.program or reading.read_function(
            graph.module, name, constants
        )
        self.stored = list(document.stored().values())
        self.names = port_names(function.parameters, "arg")[: len(self.program.inputs)]
        self.results = port_names(function.results, "result")[: len(self.program.outputs)]
        self._programs: dict[Any, Program] = {}
        self._calls: dict[Any, Callable[[Any], Any]] = {}

    @property
    def free(self) -> dict[str, Any]:
        """The types of the parameters that a bundle does not give."""
        return dict(
            list(zip(self.names, self.program.input_specs, strict=True))[len(self.stored) :]
        )

    def shapes(self, sizes: Sizes) -> dict[str, str]:
        specs = zip(self.names, self.program.input_specs, strict=True)
        return {name: str(shapes.sized(spec, sizes).shape) for name, spec in specs}

    def specialized(self, sizes: Sizes) -> Program:
        """Returns the program at these sizes, which is specialized only once."""
        if (key := tuple(sizes.items())) not in self._programs:
            self._programs[key] = specialize(self.program, sizes)
        return self._programs[key]

    def run(
        self, sizes: Sizes, arguments: Sequence[NumPyArray], compiles: bool
    ) -> list[NumPyArray]:
        if (key := tuple(sizes.items())) not in self._calls:
            program = self.specialized(sizes)
            own = compiled_call(program, Target("cpu"), ()) if compiles else None
            self._calls[key] = own or functools.partial(interpret, program)
        if not compiles:
            return list(self._calls[key](arguments))
        placed = [on_device(x, get_device("cpu"), "an input") for x in arguments]
        return list(map(np.asarray, self._calls[key](placed)))


def run_both(
    documents: Sequence[Document], graphs: Sequence[Graph], inputs: Any, has_narrowed: bool
) -> Run:
    """Runs both sides on `inputs`, or on seeded inputs, and returns how each result differs.

    `has_narrowed` says that the new side adds rounding to a narrow float, which is a real change.
    """
    try:
        old, new = sides = list(map(_Side, documents, graphs))
        typical = _sizes(old.program, new.program)
        before, after = old.shapes(typical), new.shapes(typical)
        if before.keys() != after.keys() and list(before.values()) == list(after.values()):
            old.names = new.names  # parameters that were only renamed get the same values
        elif unlike := [name for name, shape in before.items() if after.get(name, shape) != shape]:
            return Run(obstacle=f"the shape of {unlike[0]} differs, so no input fits both sides")
        listed, label = _trials(documents, sides, inputs)
    except FerruleError as error:
        return Run(obstacle=error.message)
    compiles = _is_quicker_compiled(new.specialized(typical), len(listed))
    arguments = functools.partial(_arguments, sides, typical, trials.drawer())
    found, obstacle = _run_trials(sides, listed, arguments, compiles)
    if not found:
        return Run(obstacle=obstacle)
    return Run(_worst_differences(sides, found, arguments, has_narrowed), inputs=label)


def _trials(
    documents: Sequence[Document], sides: Sequence[_Side], inputs: Any
) -> tuple[list[Trial], str]:
    """Returns the trials to run, and how the report names their inputs."""
    if inputs is not None:
        return list(trials.of_inputs(inputs, [*sides[1].free])), "the given inputs"
    stored = [
        trial
        for document, side in zip(documents, sides, strict=True)
        for trial in trials.of_vectors(document, [*side.free])
    ]
    return [*trials.SEEDED, *stored], "seeded inputs" + " and the test vectors" * bool(stored)


def _arguments(
    sides: Sequence[_Side],
    typical: Sizes,
    drawn: Callable[[str, Spec, int], NumPyArray],
    trial: Trial,
) -> _Arguments:
    """Returns the inputs of `trial`. Its given arrays override the `typical` sizes."""
    pairs = (
        (x.shape, spec_of(trial.given[n]).shape)
        for n, x in sides[1].free.items()
        if n in trial.given
    )
    sizes = {**typical, **shapes.solve_shapes(pairs)}
    value = functools.cache(lambda name, spec: trial.value(name, shapes.sized(spec, sizes), drawn))
    return sizes, [x.stored + [value(*each) for each in x.free.items()] for x in sides]


def _run_trials(
    sides: Sequence[_Side],
    listed: Sequence[Trial],
    arguments: Callable[[Trial], _Arguments],
    compiles: bool,
) -> tuple[list[_Outcome], str]:
    """Returns the outcome of each usable trial, and the reason to report if there is none."""
    (old, new), found = sides, []
    obstacle = "every result is NaN on the inputs that were drawn" if listed else "inputs is empty"
    for trial in listed:
        try:
            sizes, given = arguments(trial)
            results = [
                side.run(sizes, own, compiles) for side, own in zip(sides, given, strict=True)
            ]
        except FerruleError as error:
            obstacle = error.message
            continue
        pairs = zip(results, sides, strict=True)
        if not all(_is_all_nan(x) for own, side in pairs for x in own[: len(side.results)]):
            differences = list(_differences(results, old.results, new.results, trial.label))
            found.append((trial, differences))
    return found, obstacle


def _worst_differences(
    sides: Sequence[_Side],
    found: Sequence[_Outcome],
    arguments: Callable[[Trial], _Arguments],
    has_narrowed: bool,
) -> list[Difference]:
    """Returns each result's worst difference over the trials.

    Trials are checked for rounding, largest difference first, until one shows a real change.
    """
    found = sorted(found, key=lambda each: -max(map(_severity, each[1]), default=(0, 0))[1])
    judged = []
    for trial, differences in found:
        # On large inputs, a deep model can amplify a rounding error without limit.
        limit = math.inf if trial.scale > 1 else _MOST_ROUNDING
        if 0 < max((each.relative or 0 for each in differences), default=0) < limit:
            differences = _with_rounding(sides, *arguments(trial), differences, has_narrowed)
        judged.append(differences)
        if any(each.verdict == "different" for each in differences):
            break
    # A result that is identical in the judged trials may differ in one of the others.
    rest = [own for _, own in found[len(judged) :]]
    worst = [max(each, key=_severity) for each in zip(*judged, strict=True)]
    for own in rest:
        worst = [b if a.verdict == "identical" else a for a, b in zip(worst, own, strict=True)]
    return worst


def _is_quicker_compiled(program: Program, runs: int) -> bool:
    def seconds(own: Program) -> float:
        total = 0.0
        for primitive, _, results, _ in own.equations:
            steps = dims.bounds(primitive.length)[0] if isinstance(primitive, Scan) else 1
            elements = sum(dims.bounds(y.spec.size)[0] for y in results if not primitive.is_free)
            total += (
                _PER_STEP + _PER_ELEMENT * elements + steps * sum(map(seconds, primitive.programs))
            )
        return total

    return runs * seconds(program) > _PER_MODULE + _PER_OPERATION * sum(1 for _ in program.walk())


def _is_all_nan(x: NumPyArray) -> bool:
    return bool(x.size and np.isnan(x.flat[0]) and np.isnan(x).all())


def _severity(difference: Difference) -> tuple[bool, float]:
    return difference.verdict == "different", difference.relative or 0


def _sizes(*programs: Program) -> dict[str, Size]:
    """Returns a small size for each `Dim`, within the bounds of both sides."""
    bounds: dict[str, tuple[float, float]] = {}
    for program in programs:
        for name, symbol in dims.symbols(n for x in program.input_specs for n in x.shape).items():
            (low, high), (least, greatest) = bounds.get(name, symbol.bounds()), symbol.bounds()
            bounds[name] = max(low, least), min(high, greatest)
    return {name: int(min(low + 6, high)) for name, (low, high) in bounds.items()}


def _pairs(old_names: Sequence[str], new_names: Sequence[str]) -> dict[str, tuple[int, int] | None]:
    """Maps each result's name to its positions on both sides, or to None if one side lacks it."""
    if len(old_names) == len(new_names) and set(old_names) != set(new_names):
        old_names = new_names
    olds, news = ({name: n for n, name in enumerate(own)} for own in (old_names, new_names))
    return {x: (olds[x], news[x]) if x in olds and x in news else None for x in olds | news}


def _differences(
    results: Sequence[Sequence[NumPyArray]], old: Sequence[str], new: Sequence[str], label: str
) -> Iterator[Difference]:
    for name, places in _pairs(old, new).items():
        if (
            places is None
            or (a := results[0][places[0]]).shape != (b := results[1][places[1]]).shape
        ):
            yield Difference(name, "different")
            continue
        if a.size > _LARGEST_WHOLE and a.dtype == b.dtype:
            if (unlike := changed(a, b)).size:  # also keep the largest element, for the scale
                unlike = np.append(unlike, np.abs(a.astype(dtypes.widened(a.dtype))).argmax())
            a, b = a.flat[unlike], b.flat[unlike]
        _, absolute, relative = compare(b, a, 0)
        yield Difference(name, "different" if absolute else "identical", absolute, relative, label)


def _with_rounding(
    sides: Sequence[_Side],
    sizes: Sizes,
    given: Sequence[Sequence[NumPyArray]],
    differences: Sequence[Difference],
    has_narrowed: bool,
) -> list[Difference]:
    """Marks as rounding the differences that shrink when both sides run in float64.

    For programs that are already in float64, it marks those within the estimated rounding error.
    """
    programs, names = [x.specialized(sizes) for x in sides], [x.results for x in sides]
    try:
        if all(narrowest_float(each) == dtypes.FLOAT64.name for each in programs):
            explained = list(_within_bounds(list(map(Reference, programs, given)), names))
        else:
            wide = [
                interpret(x, own)
                for x, own in zip(in_float64(programs, has_narrowed), given, strict=True)
            ]
            explained = [
                (rest.absolute or 0) <= _SHRUNK * (own.absolute or 0) < math.inf
                and rest.absolute is not None
                for own, rest in zip(
                    differences, _differences(wide, names[0], names[1], ""), strict=True
                )
            ]
    except FerruleError:
        return list(differences)
    return [
        each._replace(verdict="rounding") if each.absolute and flag else each
        for each, flag in zip(differences, explained, strict=True)
    ]


def _within_bounds(runs: Sequence[Reference], names: Sequence[Sequence[str]]) -> Iterator[bool]:
    old, new = runs
    bounds = old.bounds(new), new.bounds(old)
    for places in _pairs(names[0], names[1]).values():
        if (
            places is None
            or (a := old.results[places[0]]).shape != (b := new.results[places[1]]).shape
        ):
            yield False
        else:
            agrees, _, relative = compare(
                b, a, np.maximum(bounds[0][places[0]], bounds[1][places[1]])
            )
            yield agrees and relative < _MOST_ROUNDING

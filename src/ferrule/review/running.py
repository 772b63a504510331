"""Runs both sides on the interpreter, with the same seeded inputs."""

import zlib
from collections.abc import Iterator

import numpy as np

from ferrule import dims, dtypes
from ferrule.bundle.signatures import draw, sized
from ferrule.bundle.verification import compare
from ferrule.compiler import reading
from ferrule.dtypes import NumPyArray
from ferrule.errors import FerruleError
from ferrule.ir import Program
from ferrule.review.graph import Graph, port_names
from ferrule.review.report import Difference, Run
from ferrule.review.sources import Document
from ferrule.trace.interpreter import interpret, specialize

Results = dict[str, NumPyArray]


class _Runner:
    def __init__(self, document: Document, graph: Graph) -> None:
        function = graph.function
        name, constants = function.operation.get("sym_name"), document.constants()
        self.program: Program = document.program or reading.read_function(
            graph.module, name, constants or ()
        )
        self.stored = list(document.stored().values())
        self.names = port_names(function.parameters, "arg")[: len(self.program.inputs)]
        self.results = port_names(function.results, "result")

    def __call__(self, sizes: dict[str, int], signed: bool) -> Results:
        program = specialize(self.program, sizes)
        free = list(zip(self.names, self.program.input_specs, strict=True))[len(self.stored) :]
        drawn = [
            draw(sized(spec, sizes), np.random.default_rng(zlib.crc32(name.encode())), signed)
            for name, spec in free
        ]
        return dict(zip(self.results, interpret(program, self.stored + drawn), strict=False))


def run_both(documents: tuple[Document, Document], graphs: tuple[Graph, Graph]) -> Run:
    try:
        old, new = map(_Runner, documents, graphs)
        sizes = _sizes(old.program, new.program)
        shapes = [
            {
                name: sized(spec, sizes).shape
                for name, spec in zip(x.names, x.program.input_specs, strict=True)
            }
            for x in (old, new)
        ]
        # A parameter that was only renamed gets the same values.
        if not shapes[0].keys() >= shapes[1].keys() and list(shapes[0].values()) == list(
            shapes[1].values()
        ):
            new.names = old.names
        elif unlike := [
            name for name, shape in shapes[0].items() if shapes[1].get(name, shape) != shape
        ]:
            return Run(obstacle=f"the shape of {unlike[0]} differs, so no input fits both sides")
        try:
            results = old(sizes, signed=True), new(sizes, signed=True)
            is_usable = not any(np.isnan(x).any() for each in results for x in each.values())
        except FerruleError:
            is_usable = False
        if not is_usable:  # a logarithm or a check may want positive values, and an index 0
            results = old(sizes, signed=False), new(sizes, signed=False)
    except FerruleError as error:
        return Run(obstacle=error.message)
    return Run(list(_differences(*results)))


def _sizes(*programs: Program) -> dict[str, int]:
    """A small size for each `Dim`, within the bounds of both sides."""
    bounds: dict[str, tuple[float, float]] = {}
    for program in programs:
        for name, symbol in dims.symbols(n for x in program.input_specs for n in x.shape).items():
            (low, high), (least, greatest) = bounds.get(name, symbol.bounds()), symbol.bounds()
            bounds[name] = max(low, least), min(high, greatest)
    return {name: int(min(low + 6, high)) for name, (low, high) in bounds.items()}


def _differences(old: Results, new: Results) -> Iterator[Difference]:
    if len(old) == len(new) and old.keys() != new.keys():
        old = dict(zip(new, old.values(), strict=True))
    for name in old | new:
        if name not in old or name not in new or old[name].shape != new[name].shape:
            yield Difference(name, "different")
            continue
        floats = [x.dtype for x in (old[name], new[name]) if dtypes.is_float(x.dtype)]
        precision = min(floats, key=lambda dtype: dtype.itemsize, default=dtypes.FLOAT64).name
        is_close, absolute, relative = compare(new[name], old[name], precision, None, None)
        is_close &= relative < 0.1  # or tiny values would pass, however unlike
        verdict = "different" if not is_close else "rounding" if absolute else "identical"
        yield Difference(name, verdict, absolute, relative)

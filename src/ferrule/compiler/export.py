"""`Exporter` and `export`: trace entry points, compile them for each target, and write a bundle."""

import functools
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from ferrule import dims, layout, nesting
from ferrule.bundle import schema, source_maps, tensors
from ferrule.bundle.folders import as_path
from ferrule.bundle.loading import Bundle
from ferrule.bundle.manifest import CONSTANTS, STATE, WEIGHTS
from ferrule.bundle.signatures import EntrySignature, TypedNest
from ferrule.bundle.stub import stub
from ferrule.bundle.writing import Content, check_destination, write_bundle
from ferrule.compiler.lowering import portable
from ferrule.compiler.modules import Modules
from ferrule.compiler.progress import progress
from ferrule.compiler.shared_arrays import SharedArrays
from ferrule.compiler.stored_programs import foreign_files
from ferrule.compiler.summaries import fold_summaries
from ferrule.compiler.targets import Target, for_bundle
from ferrule.compiler.toolchain import Compilers, compiler_version
from ferrule.compiler.vectors import Vectors
from ferrule.control.foreign import Callback
from ferrule.errors import ArgumentError, ShapeError, StructureError, UnsupportedError
from ferrule.inspection import closed_program
from ferrule.ir import Program
from ferrule.reach.walk import Reach
from ferrule.rounding import narrowest_float
from ferrule.spec import Spec
from ferrule.trace.functions import result_structure
from ferrule.trace.operands import fit
from ferrule.trace.writes import keeping_writes


class _Entry(NamedTuple):
    program: Program
    described: schema.EntryPoint
    examples: Sequence[Any] | None
    #: The structures and types of the weights and the state at the time of tracing.
    shared_types: list[Any]
    #: The attribute names that occur in the function's code.
    read: set[str]


class Exporter:
    """Collects the entry points of a bundle, which share the nests `weights` and `state`.

    Either may be left out. The values of their arrays are read when `save` is called.

    >>> exporter = fr.Exporter(weights=np.ones(3))
    >>> exporter.add("apply", lambda w, x: w @ x, fr.Spec((3,), "float64"))
    >>> exporter.save("model.ferrule")
    """

    # With slots, assigning to an attribute such as `weights` raises instead of being ignored.
    __slots__ = ("_entries", "_shared")

    def __init__(self, weights: Any = None, state: Any = None) -> None:
        self._shared = {"weights": weights, "state": state}
        self._entries: dict[str, _Entry] = {}
        self._shared_arrays()  # raises for what a bundle cannot hold

    def _shared_arrays(self) -> list[SharedArrays]:
        """Returns the weights and the state, with their current values."""
        read = {name for entry in self._entries.values() for name in entry.read}
        return [SharedArrays(value, what, read) for what, value in self._shared.items()]

    def add(
        self, name: str, f: Callable[..., Any], /, *args: Any, examples: Iterable[Any] | None = None
    ) -> None:
        """Traces `f(weights, state, *args) -> (state, result)` as the entry point `name`.

        Without weights, `f` takes no `weights`. Without state, `f` takes no `state` and returns
        only the result. Each of `examples` is a tuple like `args`, and becomes a test vector.
        """
        self._require_free(name)
        if not callable(f):
            raise ArgumentError(f"export: {name} must be a function, not a {type(f).__name__}")
        if not isinstance(examples, Iterable | None):
            raise ArgumentError("export: examples must be a list of tuples of arguments")
        weights, state = self._shared_arrays()
        shared = [value for value in self._shared.values() if value is not None]
        has_state = self._shared["state"] is not None
        function = _keeping_types(name, f, state) if has_state else f
        program = fold_summaries(closed_program("export", function, (*shared, *args), {}))
        for equation in program.walk():
            if isinstance(equation.primitive, Callback):
                raise UnsupportedError(
                    f"export: {name} has a Python callback, which a bundle cannot hold",
                    "Remove any debug.print, and rewrite other callbacks in NumPy, MLIR or C.",
                    equation.location,
                )
        read = Reach([(name, f), ("the arguments", (*shared, *args))]).names
        described = _describe(name, program, args, len(state.arrays) if has_state else None, read)
        EntrySignature(name, described)  # raises if a Dim cannot be inferred from the shapes
        _require_unpacked_sizes(program)
        listed = None if examples is None else list(examples)
        self._entries[name] = _Entry(
            program, described, listed, [weights.types(), state.types()], read
        )

    def _require_free(self, name: str) -> None:
        is_name = isinstance(name, str) and name.isascii() and schema.is_name(name)
        if not is_name or name.startswith("_"):
            raise ArgumentError(
                f"export: {name!r} cannot name an entry point",
                "Use an ASCII identifier that starts with a letter.",
            )
        # The name is used for files too, and some file systems ignore case.
        if hasattr(Bundle, name) or name.lower() in map(str.lower, self._entries):
            raise ArgumentError(f"export: the name {name!r} is taken")

    def save(
        self,
        path: str | os.PathLike[str],
        targets: Iterable[str | Target] = ("cpu",),
        *,
        source: bool = False,
    ) -> None:
        """Compiles for `targets` and writes the bundle to `path`, replacing any bundle there.

        With `source`, the bundle also stores the Python source lines, for `diff` and `profile`.
        """
        if not self._entries:
            raise ArgumentError("export: a bundle needs an entry point", "Call add before save.")
        with progress("Ferrule is exporting") as begin:
            self._save(path, for_bundle(targets), source, begin)

    def _save(
        self,
        path: str | os.PathLike[str],
        targets: Sequence[Target],
        source: bool,
        begin: Callable[[str], None],
    ) -> None:
        weights, state = self._shared_arrays()
        for name, entry in self._entries.items():
            if entry.shared_types != [weights.types(), state.types()]:
                raise StructureError(
                    f"export: the weights or the state have changed their structure, types or "
                    f"static attributes since {name} was added",
                    "Only their values may change. Make a new Exporter.",
                )
        folder, tied = as_path(path), weights.tied()
        distinct = {name: x for name, x in weights.arrays.items() if name not in tied}
        zeros = [name for name, x in state.arrays.items() if not tensors.raw_bytes(x).any()]
        first = {name: x for name, x in state.arrays.items() if name not in zeros}
        stored = {WEIGHTS: distinct, STATE: first}
        files: dict[str, Content] = {name: arrays for name, arrays in stored.items() if arrays}
        check_destination(folder, files)  # fail before the slow compilation
        keys, entries, signatures = [tied.get(name, name) for name in weights.arrays], {}, []
        programs = {name: entry.program for name, entry in self._entries.items()}
        with Compilers() as compilers:
            modules = Modules(compilers, programs, keys, len(state.arrays), targets, begin)
            constants = modules.constants
            vectors = Vectors(list(weights.arrays.values()), list(state.arrays.values()))
            for name, entry in self._entries.items():
                begin(f"the text and the test vectors of {name}")
                signatures.append(signature := EntrySignature(name, entry.described))
                found = vectors.of_entry(entry.program, signature, entry.examples)
                named = {f"vectors/{name}.{n}.safetensors": x for n, x in enumerate(found)}
                text, trailing, places = portable(entry.program)
                if source:
                    files[source_maps.file_of(entry.described)] = source_maps.encode(places)
                files |= {entry.described.stablehlo: text, **named}
                constants |= {each.digest: each.value for each in trailing}
                origin: Any = "seed" if entry.examples is None else "examples"
                entries[name] = replace(entry.described, vectors=list(named), vectors_from=origin)
            files |= modules.files(begin) | foreign_files(programs.values())
        if constants:
            files[CONSTANTS] = constants
        files["entries.pyi"] = stub(signatures, TypedNest(state.nest).structure)
        contents = schema.Contents(
            kind=schema.KIND,
            format=schema.FORMAT,
            iree=compiler_version(),
            entries=entries,
            weights=weights.nest,
            tied=tied,
            state=state.nest,
            zeros=zeros,
            modules=modules.described,
            files={},
            checksum="",
        )
        begin("writing the files")
        write_bundle(folder, contents, files)


def export(
    f: Callable[..., Any],
    /,
    *args: Any,
    path: str | os.PathLike[str],
    targets: Iterable[str | Target] = ("cpu",),
    examples: Iterable[Any] | None = None,
    source: bool = False,
) -> None:
    """Compiles `f(*args)` for each of `targets`, and writes a bundle to the folder `path`.

    Its entry point is `main`. A `Spec` can replace any array in `args`. Each of `examples` is a
    tuple like `args`, and becomes a test vector; by default, inputs are drawn from a seed. With
    `source`, the bundle also stores the Python source lines.

    >>> fr.export(np.sqrt, fr.Spec((fr.Dim("n"),), "float32"), path="root.ferrule")
    """
    exporter = Exporter()
    exporter.add("main", f, *args, examples=examples)
    exporter.save(path, targets, source=source)


def _keeping_types(name: str, f: Callable[..., Any], state: SharedArrays) -> Callable[..., Any]:
    @functools.wraps(f, updated=())
    def checked(*args: Any) -> Any:
        pair = keeping_writes(f)(*args)
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise StructureError(f"export: {name} must give a pair, (state, result)")
        new = nesting.leaves_like(state.structure, pair[0], f"export: the state from {name}")
        fitted = [
            fit(leaf, Spec(old.shape, old.dtype), f"export: `{key}` of the state from {name}")
            for leaf, (key, old) in zip(new, state.arrays.items(), strict=True)
        ]
        return state.structure.unflatten(fitted), pair[1]

    return checked


def _describe(
    name: str, program: Program, args: Sequence[Any], states: int | None, read: Collection[str]
) -> schema.EntryPoint:
    """Returns the manifest's entry.

    `states` counts the state's arrays, or is None without state.
    """
    assert program.signature is not None
    inputs = iter(program.input_specs[len(program.inputs) - len(nesting.flatten(args)[0]) :])
    names = program.signature.parameters[len(program.signature.parameters) - len(args) :]
    if len(set(names)) < len(names):
        raise StructureError(f"export: two parameters of {name} have one name: {names}")
    results = result_structure(program)
    symbols = dims.symbols(size for spec in program.input_specs for size in spec.shape)
    return schema.EntryPoint(
        dims={key: schema.Bounds(x.least, x.greatest) for key, x in sorted(symbols.items())},
        parameters=[
            (key, schema.describe(nesting.flatten(value)[1], inputs, key, read=read))
            for key, value in zip(names, args, strict=True)
        ],
        result=schema.describe(
            results if states is None else results.child(1),
            _with_named_lengths(program.output_specs[states:], symbols),
            "result",
        ),
        precision=narrowest_float(program),
        stablehlo=f"stablehlo/{name}.mlir",
        vectors=[],
    )


def _with_named_lengths(specs: Sequence[Spec], taken: Collection[str]) -> list[Spec]:
    """Replaces each data-dependent length by a new `Dim`, whose name is not in `taken`."""
    free = (name for n in itertools.count() if (name := f"length{n}") not in taken)
    names: dict[str, dims.Dim] = defaultdict(lambda: dims.Dim(next(free)))
    return [
        Spec([names[str(n)] if dims.depends_on_data(n) else n for n in spec.shape], spec.dtype)
        for spec in specs
    ]


def _require_unpacked_sizes(program: Program) -> None:
    """Raises if a `Dim` occurs only on packed axes, whose byte count does not give their length."""
    specs = program.input_specs
    visible = [x.shape[:-1] if layout.per_byte(x.dtype) > 1 else x.shape for x in specs]
    known = dims.symbols([size for shape in visible for size in shape])
    for spec in specs:
        if hidden := [name for name in dims.symbols(spec.shape) if name not in known]:
            raise ShapeError(
                f"export: only the packed last axis of {spec} gives the size of {hidden[0]}",
                "Make another axis the symbolic one, or pass the array as 8-bit elements.",
            )

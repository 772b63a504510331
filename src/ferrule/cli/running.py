"""The commands that need no compiler."""

import re
import statistics
import time
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import typer

from ferrule import dims, layout
from ferrule.bundle import tensors, verification
from ferrule.bundle.instance import Instance
from ferrule.bundle.inventory import inventory
from ferrule.bundle.loading import Entry, instantiate
from ferrule.bundle.manifest import Manifest
from ferrule.bundle.signatures import EntrySignature, draw
from ferrule.cli import files
from ferrule.cli.reporting import FAILED, AsJson, command, print_json, print_table
from ferrule.errors import ArgumentError, FerruleError
from ferrule.runtime.array import Array
from ferrule.runtime.devices import TARGETS, device_name, why_unavailable
from ferrule.runtime.processors import runnable_levels
from ferrule.shapes import sized
from ferrule.spec import Spec

Folder = Annotated[Path, typer.Argument(help="The bundle's folder.")]
Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        help="The inputs: FILE.npy by position, NAME=FILE.npy, or a .npz or .safetensors "
        "of named arrays."
    ),
]
EntryName = Annotated[
    str | None, typer.Option("--entry", help="The entry point. Required if the bundle has several.")
]
TargetName = Annotated[
    str | None, typer.Option(help="The target to run on. Defaults to the best available.")
]
Sizes = Annotated[
    list[str] | None, typer.Option("--dim", help="Draw inputs of this size, as in batch=256.")
]
Weights = Annotated[Path | None, typer.Option(help="A safetensors file to use as the weights.")]


@command
def inspect(bundle: Folder, as_json: AsJson = False) -> None:
    """Check a bundle's files, and list its entry points, its modules and every array."""
    manifest = Manifest(bundle)
    manifest.check_files()
    contents, items = manifest.contents, list(inventory(manifest))
    if as_json:
        return print_json(msgspec.to_builtins(contents) | {"arrays": [x._asdict() for x in items]})
    rows = [("format", f"{contents.format}, compiled by IREE {contents.iree}")]
    for name, entry in contents.entries.items():
        rows.append(("entry", str(manifest.signature(name))))
        for key, bounds in entry.dims.items():
            most = "" if bounds.max is None else f" <= {bounds.max}"
            rows.append(("", f"{bounds.min} <= {key}{most}"))
        rows.append(("", f"test vectors: {len(entry.vectors)}"))
    for part, nest in (("weights", manifest.weights), ("state", manifest.state)):
        tied = contents.tied if nest is manifest.weights else {}
        if specs := [layout.stored_spec(spec) for name, spec in nest.items() if name not in tied]:
            size = sum(int(spec.size) * spec.dtype.itemsize for spec in specs)
            rows.append((part, f"{len(specs)} arrays, {size:,} bytes"))
    for module in contents.modules:
        size = manifest.path(module.file).stat().st_size
        rows.append((module.target, f"{module.file}, {size:,} bytes"))
    print_table(["bundle", str(bundle)], rows)
    typer.echo()
    print_table(["file", "array", "type", "why it is there"], items)


def signature_of(model: Instance, name: str | None) -> EntrySignature:
    if name is None and len(model.signatures) == 1:
        name = next(iter(model.signatures))
    if name not in model.signatures:
        raise ArgumentError(f"--entry must be one of {', '.join(model.signatures)}")
    return model.signatures[name]


def _read_arguments(signature: EntrySignature, inputs: list[str] | None) -> list[Any]:
    arrays = files.read_inputs(inputs or (), signature.arguments)
    checked = signature.arrays(signature.nested(arrays), {})
    signature.sizes([array.shape for array in checked])
    return checked


def _call(model: Instance, name: str, arrays: list[Any]) -> list[Array]:
    try:
        return model.call(name, arrays)
    except FerruleError as error:
        typer.echo(f"{type(error).__name__}: {error.message}", err=True)
        raise typer.Exit(FAILED) from None


@command
def run(
    bundle: Folder,
    inputs: Inputs = None,
    name: EntryName = None,
    target: TargetName = None,
    weights: Weights = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .npy, .npz or .safetensors to write.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Call an entry point once, and print or write its results."""
    model = instantiate(bundle, target, weights)
    signature = signature_of(model, name)
    if output:
        files.check_writable(output, [spec.dtype for _, spec in signature.results])
    leaves = _call(model, signature.name, _read_arguments(signature, inputs))
    results = {key: np.asarray(x) for (key, _), x in zip(signature.results, leaves, strict=True)}
    if output:
        files.write(output, results)
    if as_json:
        values = {key: {} if output else {"value": x.tolist()} for key, x in results.items()}
        print_json({key: {"type": _type(x), **values[key]} for key, x in results.items()})
    elif not output:
        for key, x in results.items():
            typer.echo(f"{key}: {_type(x)}\n{x}")


def _type(array: Any) -> str:
    return str(Spec(array.shape, array.dtype))


def arguments_to_time(
    model: Instance, signature: EntrySignature, inputs: list[str] | None, given: list[str] | None
) -> list[Any]:
    if inputs and given:
        raise ArgumentError("give inputs or --dim, not both")
    if inputs:
        return _read_arguments(signature, inputs)
    vectors = model.manifest.contents.entries[signature.name].vectors
    if vectors and not given:
        return signature.inputs_in(tensors.read(model.manifest.path(vectors[-1])), vectors[-1])
    sizes, rng = signature.small_sizes(odd=True), np.random.default_rng(0)
    for text in given or ():
        if not (found := re.fullmatch(r"(\w+)=(\d+)", text)) or found[1] not in sizes:
            raise ArgumentError(f"--dim {text} must be NAME=SIZE, for one of {list(sizes)}")
        dims.check_bounds(dims.symbols([signature.dims[found[1]]])[found[1]], int(found[2]))
        sizes[found[1]] = int(found[2])
    return [draw(sized(spec, sizes), rng) for _, spec in signature.arguments]


@command
def bench(
    bundle: Folder,
    inputs: Inputs = None,
    name: Annotated[
        str | None, typer.Option("--entry", help="The entry point to time. Defaults to all.")
    ] = None,
    target: TargetName = None,
    weights: Weights = None,
    sizes: Sizes = None,
    seconds: Annotated[float, typer.Option(min=0, help="How long to time each entry point.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Time entry points, with inputs already on the device. These default to a test vector's."""
    model, rows = instantiate(bundle, target, weights), []
    chosen = [signature_of(model, name)] if name or inputs or sizes else model.signatures.values()
    for signature in chosen:
        entry, times = Entry(model, signature.name), list[float]()
        arrays = model.placed(arguments_to_time(model, signature, inputs, sizes))
        _call(model, signature.name, arrays)
        arguments, end = signature.nested(arrays), time.perf_counter() + seconds
        while len(times) < 3 or time.perf_counter() < end:
            model.reset()
            start = time.perf_counter()
            entry(*arguments)
            times.append(1e3 * (time.perf_counter() - start))
        what = signature.name, model.device.name, ", ".join(map(_type, arrays))
        rows.append((*what, len(times), statistics.median(times), min(times)))
    keys = ["entry", "target", "inputs", "calls", "median_ms", "least_ms"]
    if as_json:
        return print_json([dict(zip(keys, row, strict=True)) for row in rows])
    print_table([key.replace("_", ", ") for key in keys], rows)


@command
def verify(
    bundle: Folder,
    targets: Annotated[
        list[str] | None,
        typer.Option("--target", help="Verify this target, and fail if it cannot run. Repeatable."),
    ] = None,
    rtol: Annotated[
        float | None,
        typer.Option(help="Relative tolerance. By default the stored error bounds apply."),
    ] = None,
    atol: Annotated[
        float | None,
        typer.Option(help="Absolute tolerance. By default the stored error bounds apply."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the test vectors on every available target. Fails if a result is wrong or nothing ran."""
    report = verification.verify(bundle, targets, rtol, atol)
    if as_json:
        outcomes = [outcome._asdict() for outcome in report.outcomes]
        print_json({"passed": report.passed, "outcomes": outcomes})
    else:
        headings = ["target", "arch", "entry", "status", "largest error", "relative", "reason"]
        print_table(headings, report.outcomes)
    if not report:
        raise typer.Exit(FAILED)


@command
def targets(as_json: AsJson = False) -> None:
    """List the targets, with the device of each or the reason why it is unavailable."""
    rows = []
    for name in TARGETS:
        reason = why_unavailable(name)
        device = None if reason else device_name(name)
        device = ", ".join(runnable_levels()) if name == "cpu" else device
        rows.append({"target": name, "available": not reason, "device": device, "reason": reason})
    if as_json:
        return print_json(rows)
    print_table(
        ["target", "available", "device, or why there is none"],
        [(x["target"], "no" if x["reason"] else "yes", x["reason"] or x["device"]) for x in rows],
    )

"""Has IREE parse and verify a module, within limits that keep its parser from crashing."""

import contextlib
import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from iree.compiler import ir, passmanager

from ferrule.errors import ParseError
from ferrule_lowering.stablehlo.read.attributes import STRING
from ferrule_lowering.stablehlo.read.operations import Module, Region, read_generic
from ferrule_lowering.stablehlo.write.syntax import VERSION

MOST_BYTES = 2**28
#: The deepest nesting of brackets in the text, and of regions and calls.
MOST_DEPTH = 64
#: The most operations in a function, counted as if all calls were inlined.
MOST_OPERATIONS = 1_000_000

_BYTECODE = b"ML\xefR"
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"<([{")], _STEPS[list(b">)]}")] = 1, -1


def parse(source: str | bytes, label: str, passes: str = "") -> Module:
    """Parses and verifies a module, after which it runs the IREE pass pipeline `passes`, if any."""
    data = source.encode(errors="replace") if isinstance(source, str) else source
    if len(data) > MOST_BYTES:
        raise ParseError(f"{label} is larger than the limit of {MOST_BYTES >> 20} MiB")
    is_text = not data.startswith(_BYTECODE)
    text = _decoded(data, label) if is_text else ""
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        context.enable_multithreading(False)
        if not is_text:
            text, label = str(_parsed(data, label, "")), f"{label} (as text)"
        parsed = _parsed(_without_locations(_without_shardy(text).encode(), label), label, text)
        if passes:
            passmanager.PassManager.parse(passes).run(parsed.operation)
        module = Module(read_generic(_generic(parsed.operation), label), label, text)
    _check_version(module)
    if not module.functions:
        raise ParseError(f"{module.label} holds no function")
    _check_calls(module)
    return module


def _decoded(data: bytes, label: str) -> str:
    # UTF-16 without a byte order mark, and a small binary file, can be valid UTF-8.
    with contextlib.suppress(UnicodeDecodeError):
        if not re.search(rb"[\0-\x08]", data):
            return re.sub("\r\n?", "\n", data.decode("utf-8-sig"))
    raise ParseError(
        f"{label} is not StableHLO: it is not UTF-8 text, nor MLIR bytecode",
        "Save text as UTF-8; PowerShell's > writes UTF-16. "
        "Convert a model in another format, such as ONNX, to StableHLO first.",
    )


def _check_version(module: Module) -> None:
    version = module.version
    if version is not None and (type(version) is not int or version < 1):
        raise ParseError(f"{module.label} has a damaged ferrule.version")
    if version is not None and version > VERSION:
        raise ParseError(
            f"{module.label} is version {version} of Ferrule's text, "
            f"and this Ferrule reads up to version {VERSION}",
            "Upgrade Ferrule.",
        )


def _without_shardy(text: str) -> str:
    """Rewrites Shardy ops, which IREE lacks, as generic ops. JAX emits them even on one device."""
    if "sdy." not in text:
        return text
    text = re.sub(
        r"(?m)^( *)sdy\.mesh @(\S+) = (<.*?>)",
        r'\1"sdy.mesh"() <{name = @\2, mesh = #sdy.mesh\3}> : () -> () //',
        text,
    )
    return re.sub(
        r"= sdy\.sharding_constraint (%\S+) (<.*>) : (tensor<.*?>)",
        r'= "sdy.sharding_constraint"(\1) {sharding = #sdy.sharding\2} : (\3) -> \3',
        text,
    )


def _without_locations(text: bytes, label: str) -> bytes:
    """Blanks out `loc(...)`, so that each operation's location is its position in the text.

    Also rejects text whose brackets nest deeper than `MOST_DEPTH`.
    """
    code = re.sub(rf"{STRING}|//.*|->".encode(), lambda found: b" " * len(found[0]), text)
    steps = _STEPS[np.frombuffer(code, np.uint8)]
    brackets = np.flatnonzero(steps)
    depths = np.cumsum(steps[brackets], dtype=np.int32)
    # Stray closing brackets, as in an affine set, must not let later ones nest deeper.
    depths -= np.minimum.accumulate(np.minimum(depths, 0))
    if (too_deep := brackets[depths > MOST_DEPTH]).size:
        line = text.count(b"\n", 0, too_deep[0]) + 1
        raise ParseError(f"{label}:{line}: brackets nest deeper than the limit of {MOST_DEPTH}")
    blanked = bytearray(text)
    for start, end in _locations(code):
        blanked[start:end] = re.sub(rb"[^\n]", b" ", text[start:end])
    return bytes(blanked)


def _locations(code: bytes) -> Iterator[tuple[int, int]]:
    if b"loc(" not in code:
        return
    depth = start = 0
    for token in re.finditer(rb"(?m)(^ *#[\w.$-]+ *= *loc\(|(?<!=) loc\()|(\()|\)", code):
        if depth:
            depth += 1 if token.lastindex else -1
            if not depth:
                yield start, token.end()
        elif token[1]:
            depth, start = 1, token.start()


def _generic(operation: Any) -> str:
    options = {"print_generic_op_form": True, "assume_verified": True}
    text: str = operation.get_asm(enable_debug_info=True, use_local_scope=True, **options)
    if "dense_resource<" not in text:
        return text
    # Each blob starts with four bytes of alignment.
    section = operation.get_asm(**options).rpartition("{-#")[2]
    blobs = dict(re.findall(r'(?m)^ +(.+): "0x\w{8}(\w*)"', section))
    return re.sub(
        rf"{STRING}|dense_resource<(.+?)> :",
        lambda use: f'dense<"0x{blobs[use[1]]}"> :' if use[1] in blobs else use[0],
        text,
    )


def _parsed(data: bytes, label: str, text: str) -> Any:
    try:
        return ir.Module.parse(data)
    except ir.MLIRError as error:
        first = next(iter(error.error_diagnostics), None)
    cause = first.message[:300] if first else "it cannot be read"
    if not (text and first and (place := re.search(r'"-":(\d+):(\d+)', str(first.location)))):
        raise ParseError(f"{label}: {cause}")
    line, column = int(place[1]), int(place[2])
    code = "".join(text.split("\n")[line - 1 : line])[max(column - 60, 0) : column + 60]
    raise ParseError(f"{label}:{line}:{column}: {cause}", code.strip())


def _check_calls(module: Module) -> None:
    """Checks the size and depth of each function with its calls inlined, which can be huge."""
    sizes: dict[str | None, tuple[int, int]] = {}

    def measure(region: Region) -> tuple[int, int]:
        count, depth = len(region.operations), 0
        for operation in region.operations:
            for more, below in (
                *map(measure, operation.regions),
                sizes.get(operation.callee, (0, 0)),
            ):
                count, depth = count + more, max(depth, below)
        return count, depth + 1

    calls = {
        name: {each.callee for each in function.body.walk()} & module.functions.keys()
        for name, function in module.functions.items()
    }
    while True:
        try:
            order = list(TopologicalSorter(calls).static_order())
            break
        except CycleError as cycle:  # a recursive call is never followed
            calls[cycle.args[1][1]].remove(cycle.args[1][0])
    for name in order:
        count, depth = sizes[name] = measure(module.functions[str(name)].body)
        if count > MOST_OPERATIONS or depth > MOST_DEPTH:
            raise ParseError(
                f"{module.label}: with its calls, @{name} has {count:,} operations and nests "
                f"{depth} deep, where the limits are {MOST_OPERATIONS:,} and {MOST_DEPTH}"
            )

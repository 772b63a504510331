"""Caches the result of lowering, so that a later process neither lowers nor compiles again."""

import functools
import hashlib
import importlib.util
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import ml_dtypes
import numpy as np

from ferrule import errors, nesting
from ferrule.compiler import cache
from ferrule.compiler.dumps import dump_folder
from ferrule.compiler.fingerprint import OpaqueError, fingerprint
from ferrule.compiler.lowering import lower_for
from ferrule.compiler.progress import progress
from ferrule.compiler.targets import Target
from ferrule.compiler.toolchain import cache_key, compile_text, compiler_version
from ferrule.control.checks import Failure
from ferrule.ir import Constant, Program
from ferrule.runtime.host import HostCall
from ferrule.source import Location
from ferrule.trace.functions import flat_signature

if TYPE_CHECKING:
    from ferrule_lowering.texts import Lowered


class Built(NamedTuple):
    binary: bytes
    constants: list[Constant]
    failures: list[Failure]
    wants_threads: bool
    reuse: dict[int, int]
    host_calls: Sequence[HostCall] = ()


def compile_lowered(lowered: "Lowered", target: Target) -> Built:
    """Compiles the lowered module with IREE, and returns it with all that a call needs."""
    module, failures, threads, reuse = lowered
    binary = compile_text(module.text, target, module.flags)
    return Built(binary, module.constants, failures, threads, reuse, module.host_calls)


def build(program: Program, target: Target, donated: Sequence[int]) -> Built:
    primitives = (equation.primitive for equation in program.walk())
    own = {each.digest: each for each in primitives if isinstance(each, Constant)}
    key = _key(program, target, donated)
    if (
        key
        and not dump_folder()
        and (stored := cache.read(key))
        and (built := _restored(stored, own))
    ):
        return built
    with progress(f"Ferrule is compiling for {target.name}") as begin:
        begin("lowering")
        lowered = lower_for(program, target, donated)
        module = lowered.module
        begin(f"IREE, on {module.text.count(chr(10)):,} lines")
        built = compile_lowered(lowered, target)
    if key:
        cache.write(key, _stored(built, cache_key(module.text, target, module.flags), own))
    return built


def _key(program: Program, target: Target, donated: Sequence[int]) -> str | None:
    """Hashes all that lowering depends on. Returns None for a program with foreign code."""
    signature = program.signature or flat_signature(program)
    names = (
        signature.names,
        signature.result_names,
        [*map(nesting.dotted, signature.results.paths())],
    )
    # Key on the lines of checks, which errors name. Other lines only affect IREE's diagnostics.
    places = [each.location for each in program.walk() if each.primitive.has_effect]
    try:
        text = fingerprint([release(), target, donated, program, names, places])
    except OpaqueError:
        return None
    return f"lowered-{hashlib.sha256(text.encode()).hexdigest()}"


@functools.cache
def release() -> Any:
    """Returns a hash of Ferrule's source files and the versions of IREE, NumPy and ml_dtypes."""
    specs = map(importlib.util.find_spec, ("ferrule", "ferrule_lowering"))
    folders = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    files = sorted(file for folder in folders for file in folder.rglob("*.py"))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
    return digest, compiler_version(), np.__version__, ml_dtypes.__version__


def _stored(built: Built, module_key: str, own: dict[str, Constant]) -> bytes:
    """Serializes `built`. The program's `own` constants are stored by digest, without values."""
    constants = [
        x.digest
        if x.digest in own
        else [x.value.dtype.name, x.value.shape, x.value.tobytes().hex()]
        for x in built.constants
    ]
    failures = [(error.__name__, *rest) for error, *rest in built.failures]
    fields = module_key, constants, failures, built.wants_threads, list(built.reuse.items())
    return json.dumps(fields).encode()


def _restored(stored: bytes, own: dict[str, Constant]) -> Built | None:
    def constant(given: Any) -> Constant:
        if isinstance(given, str):
            return own[given]
        return Constant.of(np.frombuffer(bytes.fromhex(given[2]), given[0]).reshape(given[1]))

    module_key, constants, failures, threads, reuse = json.loads(stored)
    if (binary := cache.read(module_key)) is None:
        return None
    failures = [
        Failure(errors.class_named(name), message, place and Location(*place))
        for name, message, place in failures
    ]
    return Built(binary, list(map(constant, constants)), failures, threads, dict(reuse))

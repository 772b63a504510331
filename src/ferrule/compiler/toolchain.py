"""Runs IREE's compiler. It can crash or hang, so it is a subprocess with a time limit."""

import functools
import hashlib
import importlib.metadata
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ferrule.compiler import cache
from ferrule.compiler.targets import Target, flags
from ferrule.errors import ArgumentError, CompileError
from ferrule.source import Location

_DEFAULT_SECONDS = 600
#: Part of the cache's keys. Change it with what is done to the text between IREE's stages.
_STEPS = "2"


@functools.cache
def compiler_version() -> str:
    return importlib.metadata.version("iree-base-compiler")


def compiler_path() -> str:
    from iree.compiler.tools.binaries import find_tool

    return find_tool("iree-compile")


def _time_limit() -> float:
    setting = os.environ.get("FERRULE_COMPILE_TIMEOUT") or _DEFAULT_SECONDS
    try:
        return float(setting)
    except ValueError:
        raise ArgumentError(f"FERRULE_COMPILE_TIMEOUT must be seconds, not {setting!r}") from None


def cache_key(text: str, target: Target, more_flags: Sequence[str]) -> str:
    parts = _STEPS, compiler_version(), *flags(target), *more_flags, text
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def compile_text(text: str, target: Target, more_flags: Sequence[str] = ()) -> bytes:
    """The module for `text`, from the cache if it is there."""
    options, key = [*flags(target), *more_flags], cache_key(text, target, more_flags)
    if (binary := cache.read(key)) is None:
        steps = _compile_mended if target.name == "vulkan" else _compile
        binary = steps(text, [compiler_path(), *options], target)
        cache.write(key, binary)
    return binary


def _compile_mended(text: str, command: list[str], target: Target) -> bytes:
    from ferrule_lowering.legalize.vulkan_commands import STAGE, mended

    halfway = _compile(text, [*command, f"--compile-to={STAGE}"], target).decode()
    return _compile(mended(halfway), [*command, f"--compile-from={STAGE}"], target)


def _compile(text: str, command: list[str], target: Target) -> bytes:
    seconds = _time_limit()
    try:
        done = subprocess.run(
            [*command, "-"], input=text.encode(), capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        cause = f"it ran past {seconds:g} s, the limit that FERRULE_COMPILE_TIMEOUT sets"
        raise _failure(text, command, target, cause, "") from None
    if done.returncode == 0:
        return done.stdout
    diagnostics = done.stderr.decode(errors="replace")
    first = re.search(r"error: (.*)", diagnostics)
    cause = first[1][:300] if first else f"it crashed with status {done.returncode}"
    raise _failure(text, command, target, cause, diagnostics)


def _failure(
    text: str, command: list[str], target: Target, cause: str, diagnostics: str
) -> CompileError:
    reproducer = Path(tempfile.mkdtemp(prefix="ferrule-"), "reproducer.mlir")
    invocation = shlex.join([*command, str(reproducer), "-o", os.devnull])
    notes = "".join(
        f"// {line}\n" for line in [*invocation.splitlines(), *diagnostics.splitlines()]
    )
    reproducer.write_text(f"{text}\n{notes}", encoding="utf-8")
    # Our locations have column 0, which tells them from places in the text itself.
    place = re.search(r"^(.+?):(\d+):0: (?:error|note)", diagnostics, re.MULTILINE)
    return CompileError(
        f"IREE could not compile for {target.name}: {cause}",
        f"The module, the command and IREE's output are in {reproducer}",
        Location(place[1], int(place[2])) if place else None,
    )

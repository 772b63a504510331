"""Runs IREE's compiler. It can crash or hang, so it is a subprocess with a time limit."""

import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import re
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any

from ferrule.compiler import cache
from ferrule.compiler.settings import setting
from ferrule.compiler.targets import Target, flags
from ferrule.errors import CompileError, FerruleError
from ferrule.runtime.workers import usable_cores
from ferrule.source import Location, user_location

_DEFAULT_SECONDS = 600
#: Part of each cache key. Change it whenever the edits between IREE's stages change.
_STEPS = "4"
#: Errors caused by IREE's own rewrites, each with the flag to retry with. Keep IREE's verifier on:
#: `--verify=false` saves a third of the time, but turns the first error into wrong results.
_SECOND_TRIES = {
    # IREE merges two equal fills after it has put one among concurrent dispatches.
    "used resource not listed in explicit captures": "--iree-stream-partitioning-favor=debug",
    # IREE gives a dispatch two results, and then finds both to be constant.
    "restricted to workgroup distributed contexts": "--iree-dispatch-creation-fuse-multi-use=false",
}
_AS_OBJECT = (
    "--compile-mode=hal-executable",
    "--iree-llvmcpu-link-embedded=false",
    "--iree-llvmcpu-link-static",
    "--iree-hal-executable-debug-level=0",
)
_A_BINDING_FOR_EACH_ARRAY = "--iree-scheduling-optimize-bindings=false"


class NoCompilerError(CompileError, ImportError):
    """Only the runtime is installed."""


def require_compiler(what: str) -> None:
    if importlib.util.find_spec("iree.compiler") is None:
        raise NoCompilerError(
            f"{what} needs IREE's compiler, which is not installed",
            'Run pip install "iree-base-compiler==3.14.*".',
        )


@functools.cache
def compiler_version() -> str:
    require_compiler("compiling")
    return importlib.metadata.version("iree-base-compiler")


def compiler_path() -> str:
    from iree.compiler.tools.binaries import find_tool

    return find_tool("iree-compile")


class Compilers:
    """Runs compilers on all cores.

    Leaving the `with` block, as on Ctrl-C, kills unfinished ones.
    """

    def __init__(self) -> None:
        self._cores = threading.Semaphore(usable_cores())
        self.started: list[subprocess.Popen[bytes]] = []
        self.is_stopped = False

    def start(self, compile: Callable[..., bytes], *arguments: Any) -> Future[bytes]:
        binary = Future[bytes]()

        def work() -> None:
            _thread.compilers = self
            with self._cores:
                try:
                    binary.set_result(compile(*arguments))
                except BaseException as error:
                    binary.set_exception(error)

        # Ctrl-C inside `Thread.start` can block the new thread for good. Python waits at exit for a
        # thread of an executor, but not for a daemon.
        threading.Thread(target=work, daemon=True).start()
        return binary

    def __enter__(self) -> "Compilers":
        return self

    def __exit__(self, *failure: object) -> None:
        self.is_stopped = True
        for process in self.started:
            process.kill()


def finished(binary: Future[bytes]) -> bytes:
    try:
        return binary.result()
    except FerruleError as error:
        error.location = error.location or user_location()  # the worker thread has no user frame
        raise


class _Thread(threading.local):
    compilers: Compilers | None = None


_thread = _Thread()


def cache_key(text: str, target: Target, more_flags: Sequence[str]) -> str:
    parts = _STEPS, compiler_version(), *flags(target), *more_flags, text
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def compile_text(text: str, target: Target, more_flags: Sequence[str] = ()) -> bytes:
    """Compiles `text` to an IREE module, or returns the cached one."""
    options, key = [*flags(target), *more_flags], cache_key(text, target, more_flags)
    if (binary := cache.read(key)) is None:
        steps = _compile_mended if target.name == "vulkan" else _compile
        try:
            binary = steps(text, [compiler_path(), *options], target)
        except CompileError as error:
            binary = steps(*_second_try(text, [compiler_path(), *options], target, error), target)
        cache.write(key, binary)
    return binary


def _second_try(
    text: str, command: list[str], target: Target, error: CompileError
) -> tuple[str, list[str]]:
    """Returns a text and a command that avoid `error`, if one of IREE's own rewrites caused it."""
    from iree.compiler.tools.binaries import find_tool

    from ferrule_lowering.iree.workarounds import timepoints

    if timepoints.CAUSE in error.message:
        printed = _outcome(text, [*command, *timepoints.PRINT_BEFORE], target)[2]
        before = timepoints.first_printed(printed.decode())
        rest = _compile(before, [find_tool("iree-opt"), *timepoints.REST_OF_STAGE], target)
        return rest.decode(), [*command, timepoints.RESUME]
    if not (cures := [flag for cause, flag in _SECOND_TRIES.items() if cause in error.message]):
        raise error
    return text, [*command, *cures]


def compile_object(text: str, target: Target) -> bytes:
    """Compiles an executable's kernels to an object file that does not need IREE's runtime."""
    if (binary := cache.read(key := cache_key(text, target, _AS_OBJECT))) is None:
        own = [each for each in flags(target) if each.startswith(("--iree-hal", "--iree-llvm"))]
        with tempfile.TemporaryDirectory() as folder:
            output = f"--iree-llvmcpu-static-library-output-path={(path := Path(folder, 'a.o'))}"
            _compile(text, [compiler_path(), *own, *_AS_OBJECT, output], target)
            cache.write(key, binary := path.read_bytes())
    return binary


def _compile_mended(text: str, command: list[str], target: Target) -> bytes:
    from ferrule_lowering.iree.workarounds.vulkan_commands import (
        STAGE,
        has_too_many_constants,
        mended,
        with_true_version,
    )

    halfway = _compile(text, [*command, f"--compile-to={STAGE}"], target).decode()
    if has_too_many_constants(halfway):
        command = [*command, _A_BINDING_FOR_EACH_ARRAY]
        halfway = _compile(text, [*command, f"--compile-to={STAGE}"], target).decode()
    return with_true_version(
        _compile(mended(halfway), [*command, f"--compile-from={STAGE}"], target)
    )


def _run(command: list[str], text: str, seconds: float) -> tuple[int, bytes, bytes]:
    pipe, group = subprocess.PIPE, _thread.compilers
    if group and group.is_stopped:
        raise CancelledError
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            if group:
                group.started.append(process)
            if not (group and group.is_stopped):
                output, diagnostics = process.communicate(text.encode(), seconds)
        finally:
            process.kill()
            process.wait()
    if group and group.is_stopped:
        raise CancelledError
    return process.returncode, output, diagnostics


def _outcome(text: str, command: list[str], target: Target) -> tuple[int, bytes, bytes]:
    seconds = setting("FERRULE_COMPILE_TIMEOUT", _DEFAULT_SECONDS, "seconds")
    try:
        return _run([*command, "-"], text, seconds)
    except OSError as error:
        raise CompileError(
            f"IREE's compiler cannot start: {error}", "Install iree-base-compiler again."
        ) from None
    except subprocess.TimeoutExpired:
        cause = f"it ran past {seconds:g} s, the limit that FERRULE_COMPILE_TIMEOUT sets"
        raise _failure(text, command, target, cause, "") from None


def _compile(text: str, command: list[str], target: Target) -> bytes:
    status, output, printed = _outcome(text, command, target)
    if status == 0 and output:
        return output
    diagnostics = printed.decode(errors="replace")
    first = re.search(r"error: (.*)", diagnostics)
    silent = f"it crashed with status {status}" if status else "it wrote no module"
    cause = first[1][:300] if first else silent
    raise _failure(text, command, target, cause, diagnostics)


def _reproducer(text: str, command: list[str], diagnostics: str) -> Path:
    reproducer = Path(tempfile.mkdtemp(prefix="ferrule-"), "reproducer.mlir")
    invocation = shlex.join([*command, str(reproducer), "-o", os.devnull])
    notes = "".join(
        f"// {line}\n" for line in [*invocation.splitlines(), *diagnostics.splitlines()]
    )
    reproducer.write_text(f"{text}\n{notes}", encoding="utf-8")
    return reproducer


def _failure(
    text: str, command: list[str], target: Target, cause: str, diagnostics: str
) -> CompileError:
    try:
        hint = f"are in {_reproducer(text, command, diagnostics)}"
    except OSError as error:
        hint = f"could not be saved: {error}"
    # Ferrule's source locations have column 0, unlike positions in the MLIR text itself.
    place = re.search(r"^(.+?):(\d+):0: (?:error|note)", diagnostics, re.MULTILINE)
    return CompileError(
        f"IREE could not compile for {target.name}: {cause}",
        f"The module, the command and IREE's output {hint}",
        Location(place[1], int(place[2])) if place else None,
    )

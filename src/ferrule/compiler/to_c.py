"""`to_c`: chooses a C library's name and CPU levels, and builds it from a bundle's StableHLO."""

import os
import re
from collections.abc import Iterable

from ferrule.bundle.folders import as_path, locked
from ferrule.bundle.manifest import Manifest
from ferrule.compiler.progress import progress
from ferrule.compiler.stored_programs import stored_programs
from ferrule.compiler.targets import Target, for_bundle
from ferrule.compiler.toolchain import require_compiler
from ferrule.errors import ArgumentError, TargetError
from ferrule.runtime.processors import CPU_LEVELS

#: Names whose header would hide a system header, or that CMake or the library already uses.
_TAKEN = re.compile(
    "ferrule.*|all|clean|help|install|package|test|m|c|std.*|alloca|assert|complex|cpuid|ctype|elf"
    "|endian|errno|error|fcntl|features|fenv|float|inttypes|limits|link|locale|malloc|math|memory"
    "|poll|pthread|regex|sched|search|sem|shm|signal|string|strings|threads|time|unistd|wchar"
    "|constant|weight|state|size|sizes|array|arrays|foreign|least|greatest|x86|aarch64",
    re.IGNORECASE,
)


def to_c(
    bundle: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    name: str | None = None,
    arch: str | Iterable[str] | None = None,
) -> None:
    """Writes the bundle at `bundle` to the folder `path`, as a C library that needs only libc.

    `name` is the prefix of its C names, and defaults to the bundle's name. `arch` is "x86-64",
    "aarch64", or one or more levels such as "x86-64-v3", and defaults to the bundle's levels.

    >>> fr.export(np.sqrt, fr.Spec((fr.Dim("n"),), "float32"), path="root.ferrule")
    >>> fr.to_c("root.ferrule", "library", name="root")
    """
    require_compiler("to_c")
    from ferrule.compiler.c.folder import staged
    from ferrule.compiler.c.library import write_library

    with locked(as_path(bundle), for_writing=False), progress("Ferrule is writing C") as begin:
        manifest = Manifest(bundle)
        name, archs = _name(name, manifest), _levels(arch, manifest)
        begin("reading the bundle")
        programs = stored_programs(manifest, "to_c", inlines_mlir=True)
        with staged(as_path(path)) as folder:
            write_library(folder, name, manifest, programs, archs, begin)


def _name(given: str | None, manifest: Manifest) -> str:
    from ferrule_lowering.c.syntax import identifier

    if given is None:
        name = identifier(manifest.folder.resolve().name.removesuffix(".ferrule")).rstrip("_")
        return f"model_{name}" if _TAKEN.fullmatch(name) else name
    if not isinstance(given, str) or not re.fullmatch("[A-Za-z](_?[A-Za-z0-9])*", given):
        raise ArgumentError(
            f"to_c: {given!r} cannot name a C library",
            "Use ASCII letters, digits and single underscores, with a letter first.",
        )
    if _TAKEN.fullmatch(given):
        raise ArgumentError(f"to_c: the name {given!r} is taken by C, CMake or the library itself")
    return given


def _levels(given: str | Iterable[str] | None, manifest: Manifest) -> list[str]:
    """Returns the CPU levels to compile for, best first."""
    host = Target("cpu").arch == "aarch64"
    if given is None:
        own = [module.arch for module in manifest.contents.modules if module.target == "cpu"]
        given = (
            [x for x in own if (x == "aarch64") == host] or own or ["aarch64" if host else "x86-64"]
        )
    wanted = set()
    for each in [given] if isinstance(given, str) or not isinstance(given, Iterable) else given:
        if each in ("x86-64", "x86_64"):
            wanted |= {x.arch for x in for_bundle(["cpu"])} - {"aarch64"}
        else:
            wanted.add(Target("cpu", arch=each).arch)
    if not wanted or ("aarch64" in wanted and len(wanted) > 1):
        raise TargetError(
            "to_c: a library is either for x86-64 or for aarch64", "Write a folder for each."
        )
    return [arch for arch in CPU_LEVELS if arch in wanted]

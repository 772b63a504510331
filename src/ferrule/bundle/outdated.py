"""What `load` does with a module that this release of IREE's runtime rejects."""

import importlib.metadata
import importlib.util
import re
import shlex
from collections.abc import Callable

from msgspec import Struct

from ferrule.bundle.manifest import Manifest
from ferrule.bundle.schema import Module
from ferrule.errors import AllocationError, BundleError, ExecutionError
from ferrule.source import warn


class OutdatedError(BundleError):
    """The bundle needs to be recompiled."""


class Rebuilt(Struct):
    module: Module
    binary: bytes
    #: The bytes of each constant that the module loads.
    constants: dict[str, bytes]


_rebuilders: list[Callable[[Manifest, Module], Rebuilt]] = []
#: `ferrule.compiler` registers itself here, as this lower layer may not import it.
register = _rebuilders.append


def _runtime() -> str:
    return importlib.metadata.version("iree-base-runtime")


def is_outdated(manifest: Manifest, error: ExecutionError) -> bool:
    """Whether a load failed because the module was compiled for another release of IREE."""
    is_other_release = manifest.contents.iree.split(".")[:2] != _runtime().split(".")[:2]
    names_version = re.search("version (mismatch|unsupported)", error.message) is not None
    return names_version or (is_other_release and not isinstance(error, AllocationError))


def replacement(
    manifest: Manifest, module: Module, error: ExecutionError, may_compile: bool
) -> Rebuilt:
    cause = (
        f"{manifest.folder} was compiled by IREE {manifest.contents.iree}, and IREE's runtime "
        f"{_runtime()} does not take its {module.file}"
    )
    command = f"ferrule recompile {shlex.quote(str(manifest.folder))} -o NEW"
    if not (may_compile and importlib.util.find_spec("iree.compiler")):
        raise OutdatedError(
            f"{cause}: {error.message.splitlines()[0]}",
            f"Where IREE's compiler is installed, run `{command}`.",
        )
    rebuilt = _rebuilders[0](manifest, module)
    message = f"{cause}, so it was recompiled into the cache. `{command}` updates the bundle."
    warn(message)
    return rebuilt

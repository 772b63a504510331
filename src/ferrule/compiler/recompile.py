"""`recompile`: new modules from a bundle's own StableHLO, for the command and for `load`."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ferrule.bundle import outdated, schema, tensors
from ferrule.bundle.folders import as_path, locked
from ferrule.bundle.manifest import CONSTANTS, Manifest
from ferrule.bundle.verification import FAILED, Report, report_on
from ferrule.bundle.writing import Content, check_destination, write_bundle
from ferrule.compiler import cache
from ferrule.compiler.modules import Modules, target_of
from ferrule.compiler.progress import progress
from ferrule.compiler.remembered import release
from ferrule.compiler.stored_programs import stored_programs
from ferrule.compiler.targets import Target, for_bundle
from ferrule.compiler.toolchain import Compilers, compiler_version, require_compiler
from ferrule.errors import BundleError


def recompile(
    bundle: str | os.PathLike[str],
    path: str | os.PathLike[str],
    targets: Iterable[str | Target] | None = None,
) -> Report:
    """Copies the bundle at `bundle` to `path`, with its modules compiled again for `targets`.

    `targets` defaults to the bundle's own. Nothing is written if a module that can run here fails
    the test vectors. Returns the report of that verification.

    >>> fr.export(np.sqrt, fr.Spec((fr.Dim("n"),), "float32"), path="root.ferrule")
    >>> bool(fr.recompile("root.ferrule", "new.ferrule", ["cpu", "cuda"]))
    True
    """
    require_compiler("recompile")
    with locked(as_path(bundle), for_writing=False):
        manifest = Manifest(bundle)
    if targets is None:
        targets = map(target_of, manifest.contents.modules)
    return _recompile(manifest, as_path(path), for_bundle(targets))


def _recompile(manifest: Manifest, folder: Path, targets: list[Target]) -> Report:
    contents, reports = manifest.contents, list[Report]()
    replaced = {CONSTANTS, *(module.file for module in contents.modules)}
    files: dict[str, Content] = {x: manifest.path(x) for x in contents.files if x not in replaced}
    check_destination(folder, files)
    with progress("Ferrule is recompiling") as begin, Compilers() as compilers:
        begin("reading the bundle")
        programs = stored_programs(manifest, "recompile")
        keys = manifest.weight_keys
        modules = Modules(compilers, programs, keys, len(manifest.state.specs), targets, begin)
        files |= modules.files(begin)
    texts = [manifest.path(x.stablehlo).read_text("utf-8-sig") for x in contents.entries.values()]
    old = tensors.read(manifest.path(CONSTANTS)) if CONSTANTS in manifest else {}
    kept = {digest: x for digest, x in old.items() if any(digest in text for text in texts)}
    if constants := kept | modules.constants:
        files[CONSTANTS] = constants

    def approve(written: Path) -> None:
        new = Manifest(written)
        if any(
            new.contents.files[x].sha256 != contents.files[x].sha256
            for x in contents.files.keys() - replaced
        ):
            raise BundleError(f"recompile: {manifest.folder} changed while it was being recompiled")
        reports.append(report := report_on(new))
        if any(each.status == FAILED for each in report.outcomes):
            raise BundleError(
                f"recompile: a new module fails the test vectors, so nothing was written:\n{report}"
            )

    described = replace(
        contents, format=schema.FORMAT, iree=compiler_version(), modules=modules.described
    )
    write_bundle(folder, described, files, approve)
    return reports[0]


def _rebuilt(manifest: Manifest, module: schema.Module) -> outdated.Rebuilt:
    parts = manifest.contents.checksum, module.file, repr(release())
    key = hashlib.sha256("\0".join(parts).encode()).hexdigest()
    if (found := cache.read(key)) is not None:
        return msgspec.msgpack.decode(found, type=outdated.Rebuilt)
    with tempfile.TemporaryDirectory() as folder:
        _recompile(manifest, Path(folder), [target_of(module)])
        new = Manifest(folder)
        arrays = tensors.read(new.path(CONSTANTS)) if CONSTANTS in new else {}
        constants = {digest: tensors.raw_bytes(x).tobytes() for digest, x in arrays.items()}
        (own,) = new.contents.modules
        rebuilt = outdated.Rebuilt(own, new.path(own.file).read_bytes(), constants)
    cache.write(key, msgspec.msgpack.encode(rebuilt))
    return rebuilt


outdated.register(_rebuilt)

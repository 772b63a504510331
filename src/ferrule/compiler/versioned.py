"""Reads and writes VHLO and the serialized form of `jax.export`, through jaxlib and JAX."""

import importlib.util
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ferrule import shapes
from ferrule.dims import Dim
from ferrule.errors import ArgumentError, ParseError, UnsupportedError
from ferrule.spec import Spec

_ARTIFACT = re.compile(rb"ML\xefR.StableHLO_v", re.DOTALL)
_AS_TEXT = re.compile(rb"^\s*\"?vhlo\.func_v", re.MULTILINE)


def _require(package: str, what: str) -> None:
    if importlib.util.find_spec(package) is None:
        raise UnsupportedError(f"{what} needs {package}", "Install the extra `jax`.")


def is_exported(source: Any) -> bool:
    """Whether `source` is a `jax.export.Exported` or its bytes, where VHLO follows a header."""
    if isinstance(source, bytes):
        return not source.startswith(b"ML\xefR") and _ARTIFACT.search(source) is not None
    return hasattr(source, "mlir_module_serialized")


def deserialized(source: Any, label: str) -> Any:
    if not isinstance(source, bytes):
        return source
    _require("jax", f"{label} comes from jax.export, and reading it")
    import jax

    try:
        return jax.export.deserialize(bytearray(source))
    except Exception as error:
        raise ParseError(f"JAX cannot read {label}: {error}") from None


def as_stablehlo(source: str | bytes, label: str) -> str | bytes:
    """Converts VHLO to StableHLO text, and returns any other source unchanged."""
    if is_exported(source):
        source = deserialized(source, label).mlir_module_serialized
    data = source.encode(errors="replace") if isinstance(source, str) else source
    if not (_ARTIFACT.match(data) or _AS_TEXT.search(data)):
        return source
    _require("jaxlib", f"{label} is VHLO, and reading it")
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import sdy, stablehlo

    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        stablehlo.register_dialect(context)
        sdy.register_dialect(context)
        try:
            return str(stablehlo.deserialize_portable_artifact(context, data))
        except ValueError as error:
            raise ParseError(f"{label} is damaged, or too new for this jaxlib: {error}") from None


def as_vhlo(text: str, version: str | bool) -> bytes:
    """Serializes `text` as VHLO of `version`, or with True for consumers up to 12 weeks old."""
    _require("jaxlib", "writing VHLO")
    from jaxlib.mlir.dialects import stablehlo

    if not isinstance(version, str):
        age = stablehlo.StablehloCompatibilityRequirement.WEEK_12
        version = stablehlo.get_version_from_compatibility_requirement(age)
    if not re.fullmatch(r"\d{1,9}\.\d{1,9}\.\d{1,9}", str(version)):
        raise ArgumentError(f'lower: vhlo={version!r} is not a version such as "1.9.0"')
    try:
        return bytes(stablehlo.serialize_portable_artifact_str(text, version))
    except ValueError as error:
        raise UnsupportedError(
            f"lower: the program cannot be written as VHLO version {version}: {error}"
        ) from None


class Interface(NamedTuple):
    """The signature of a function that JAX exported. Each leaf is an index into its flat arrays."""

    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    result: Any
    specs: list[Spec]
    #: The arguments that the module takes, and the value for its leading platform index, if any.
    kept: tuple[int, ...]
    platform: int | None


def interface_of(exported: Any, text: str) -> Interface:
    """Reads the signature. Bounds of sizes come from assertion messages, JAX's only record."""
    bounds: dict[str, dict[str, int]] = {}
    for name, sign, value in re.findall(r"shape constraint (\w+) ([<>])= (\d+)\.", text):
        own, (key, tighter) = (
            bounds.setdefault(name, {}),
            ("max", min) if sign == "<" else ("min", max),
        )
        own[key] = tighter(int(value), own.get(key, int(value)))
    known = {name: Dim(name, **own) for name, own in bounds.items() if name.isidentifier()}
    specs = [
        shapes.parse_spec(f"{x.dtype.name}[{','.join(map(str, x.shape))}]", known)
        for x in exported.in_avals
    ]
    args, kwargs = exported.in_tree.unflatten(range(len(specs)))
    result, platforms = (
        exported.out_tree.unflatten(range(len(exported.out_avals))),
        exported.platforms,
    )
    platform = None if len(platforms) == 1 else platforms.index("cpu") if "cpu" in platforms else 0
    return Interface(
        tuple(args), kwargs, result, specs, tuple(exported.module_kept_var_idx), platform
    )

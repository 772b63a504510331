"""Foreign code, as portable text shows it: one `custom_call` each."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ferrule.control.foreign import CKernel, CustomCall, Foreign
from ferrule.errors import UnsupportedError
from ferrule.ops.base import Operation
from ferrule.reach.digests import digest
from ferrule.spec import Spec, is_static
from ferrule_lowering.stablehlo.write.syntax import array, joined, string
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit


@dataclass(frozen=True)
class AbsentCode(Operation):
    """Foreign code that a text names but does not hold. A `custom_call` pass can restore it."""

    target: str
    results: tuple[Spec, ...]
    kind: str = field(repr=False)
    #: A hash of the source, or of a callback and its bound values, so changes show in the text.
    source: str = field(repr=False)
    multiple_results = True

    @property
    def name(self) -> str:
        return "custom_call"

    @property
    def has_effect(self) -> bool:
        return not self.results

    def infer(self, *operands: Spec) -> list[Spec]:
        return list(self.results)

    def evaluate(self, *operands: Any) -> NoReturn:
        raise UnsupportedError(
            f"custom_call: the text names the foreign code {self.target}, but does not hold it",
            "Replace it with fr.rewrite and a pass that has a custom_call method.",
        )


@emit.register
def _foreign(primitive: Foreign, writer: Writer, *operands: Value) -> list[Value]:
    if isinstance(primitive, CustomCall):
        kernel = primitive.kernel
        kind, source = (
            ("c", kernel.source) if isinstance(kernel, CKernel) else ("mlir", kernel.text)
        )
        checksum = hashlib.sha256(source.encode()).hexdigest()
    else:
        kind, checksum = "callback", digest(primitive.function)
    code = AbsentCode(primitive.target, primitive.results, kind, f"sha256:{checksum}")
    return _call(code, writer, *operands)


@emit.register
def _call(code: AbsentCode, writer: Writer, *operands: Value) -> list[Value]:
    if not writer.is_portable:
        code.evaluate()
    attributes = [f"ferrule.kind = {string(code.kind)}"]
    if code.source:
        attributes.append(f"ferrule.source = {string(code.source)}")
    if not all(is_static(spec.shape) for spec in code.results):
        attributes.append(f"ferrule.types = {array(string(str(spec)) for spec in code.results)}")
    if code.has_effect:
        attributes.append("has_side_effect = true")
    symbol = string(code.target)
    return writer.invoke(
        "stablehlo.custom_call", symbol, operands, code.results, f" {{{joined(attributes)}}}"
    )

"""Foreign code, as portable text shows it: one `custom_call` each."""

import hashlib

from ferrule.control.foreign import CKernel, CustomCall, Foreign
from ferrule_lowering.stablehlo.syntax import joined, string
from ferrule_lowering.stablehlo.writer import Value, Writer, emit


@emit.register
def _foreign(primitive: Foreign, writer: Writer, *operands: Value) -> list[Value]:
    attributes = ['ferrule.kind = "callback"']
    if isinstance(primitive, CustomCall):
        # The digest makes a change to the kernel a change to the text.
        kernel = primitive.kernel
        kind, source = (
            ("c", kernel.source) if isinstance(kernel, CKernel) else ("mlir", kernel.text)
        )
        digest = hashlib.sha256(source.encode()).hexdigest()
        attributes = [f'ferrule.kind = "{kind}"', f'ferrule.source = "sha256:{digest}"']
    if primitive.has_effect:
        attributes.append("has_side_effect = true")
    symbol = string(primitive.target)
    return writer.invoke(
        "stablehlo.custom_call", symbol, operands, primitive.results, f" {{{joined(attributes)}}}"
    )

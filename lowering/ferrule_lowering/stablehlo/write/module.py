"""Puts functions and modules together, and writes a program as portable text."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from ferrule import dims, nesting
from ferrule.control.checks import Failure
from ferrule.ir import Constant, Program, Signature
from ferrule.spec import Spec, is_static
from ferrule_lowering.stablehlo.write import (
    control,  # noqa: F401 (importing them registers their emitters)
    foreign,  # noqa: F401 (importing them registers their emitters)
    matrices,  # noqa: F401 (importing them registers their emitters)
    named,  # noqa: F401 (importing them registers their emitters)
    pointwise,  # noqa: F401 (importing them registers their emitters)
    reductions,  # noqa: F401 (importing them registers their emitters)
    structure,  # noqa: F401 (importing them registers their emitters)
)
from ferrule_lowering.stablehlo.write.composites import PortableWriter
from ferrule_lowering.stablehlo.write.local_names import with_local_names
from ferrule_lowering.stablehlo.write.sizes import read_sizes
from ferrule_lowering.stablehlo.write.syntax import VERSION, array, joined, string, tensor_type
from ferrule_lowering.stablehlo.write.writer import Value, Writer


def write_portable(
    program: Program,
    signature: Signature,
    failures: Sequence[Failure],
    writer: PortableWriter | None = None,
) -> str:
    """Returns the portable text. With `failures`, the last output is the status they describe."""
    writer = writer or PortableWriter({})
    arguments, parameters = [], []
    for name, spec in zip(signature.names, program.input_specs, strict=True):
        digest = re.fullmatch("sha256:([0-9a-f]{64})", name)  # a constant read without its value
        arguments.append(
            _stand_in(writer, digest[1], spec) if digest else writer.parameter(name, spec)
        )
        parameters.append(
            _tagged(arguments[-1], digest[1]) if digest else declared(arguments[-1], name)
        )
    parameters += with_constants(writer, program)
    read_sizes(writer, arguments)
    writer.finish("return", writer.program(program, arguments))
    writer.lines = with_local_names(writer.lines)
    main = function_text(writer, "main", parameters, program, signature)
    return module_text(writer, [main], _module_attributes(program, failures))


def large_constants(program: Program) -> list[Constant]:
    primitives = dict.fromkeys(equation.primitive for equation in program.walk())
    large = [each for each in primitives if isinstance(each, Constant) and not each.is_small]
    return sorted(large, key=lambda constant: constant.digest)


def with_constants(writer: Writer, program: Program) -> list[str]:
    """Declares a parameter for each large constant."""
    digests = {each.digest: each.infer() for each in large_constants(program)}
    return [_tagged(_stand_in(writer, digest, spec), digest) for digest, spec in digests.items()]


def _stand_in(writer: Writer, digest: str, spec: Spec) -> Value:
    """Adds a large constant's parameter, with no anchor so that changing it renames no users."""
    name = writer.parameter(f"constant_{digest[:8]}", spec).name
    writer.parameters[digest] = Value(name, spec)
    return writer.parameters[digest]


def _tagged(value: Value, digest: str) -> str:
    return f'{value.name}: {value.type} {{ferrule.constant = "sha256:{digest}"}}'


def declared(argument: Value, name: str, *attributes: str) -> str:
    return f"{argument.name}: {_described(argument.spec, name, *attributes)}"


def function_text(
    writer: Writer, name: str, parameters: Sequence[str], program: Program, signature: Signature
) -> str:
    """Returns the text of a function whose body is everything that `writer` has written."""
    names = [nesting.dotted(["result", *path]) for path in signature.results.paths()]
    names = [given or name for given, name in zip_longest(signature.result_names, names)]
    totals = signature.names[signature.arguments.num_leaves :]
    results = list(map(_described, program.output_specs, [*names, *totals, "status"]))
    opening = f"  func.func @{name}({_one_to_a_line(parameters)}) -> ({_one_to_a_line(results)}) {{"
    return "\n".join([opening, *writer.lines, "  }"])


def module_text(writer: Writer, functions: Sequence[str], attributes: str = "") -> str:
    return "\n".join([f"module{attributes} {{", *writer.declarations.values(), *functions, "}\n"])


def _described(spec: Spec, name: str, *others: str) -> str:
    attributes = [f"ferrule.name = {string(name)}", *others]
    if not is_static(spec.shape):
        attributes.append(f"ferrule.shape = {array(string(str(size)) for size in spec.shape)}")
    return f"{tensor_type(spec)} {{{joined(attributes)}}}"


def _one_to_a_line(items: Sequence[str], indent: str = "  ") -> str:
    return ",".join(f"\n{indent}  {item}" for item in items) + f"\n{indent}" if items else ""


def _module_attributes(program: Program, failures: Sequence[Failure]) -> str:
    attributes = [f"ferrule.version = {VERSION}"]
    symbols = dims.symbols(size for spec in program.input_specs for size in spec.shape)
    bounds = []
    for name, symbol in sorted(symbols.items()):
        greatest = "" if symbol.greatest is None else f", max = {symbol.greatest}"
        bounds.append(f"{string(name)} = {{min = {symbol.least}{greatest}}}")
    if bounds:
        attributes.append(f"ferrule.dims = {{{joined(bounds)}}}")
    checks = [
        f"{{error = {string(failure.error.__name__)}, message = {string(failure.message)}}}"
        for failure in failures
    ]
    if checks:
        attributes.append(f"ferrule.checks = [{_one_to_a_line(checks, '')}]")
    return f" attributes {{{joined(attributes)}}}"

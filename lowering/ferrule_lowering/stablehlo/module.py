"""Writes a program as a module with one function, `main`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ferrule import dims, tree
from ferrule.control.checks import Failure
from ferrule.ir import Constant, Program, Signature
from ferrule.spec import Spec, is_static
from ferrule_lowering.stablehlo import (  # noqa: F401 (importing them registers their emitters)
    control,
    foreign,
    named,
    pointwise,
    reductions,
    structure,
)
from ferrule_lowering.stablehlo.sizes import read_sizes
from ferrule_lowering.stablehlo.syntax import array, joined, string, tensor_type
from ferrule_lowering.stablehlo.writer import HostCall, Writer


class Module(NamedTuple):
    text: str
    #: The values of the trailing parameters.
    constants: list[Constant]
    host_calls: list[HostCall]
    #: For IREE's compiler, beyond the target's.
    flags: list[str]


def write_module(
    program: Program,
    signature: Signature,
    failures: Sequence[Failure] = (),
    *,
    with_locations: bool = False,
    donated: Mapping[int, int] | None = None,
) -> Module:
    """`failures` describes a last output that is a status. `donated` maps inputs to outputs."""
    declarations: dict[str, str] = {}
    writer = Writer(declarations, with_locations)
    arguments = list(map(writer.parameter, signature.names, program.input_specs))
    parameters = []
    for position, (argument, name) in enumerate(zip(arguments, signature.names, strict=True)):
        reuse = (
            [f"iree.abi.output = {donated[position]} : index"]
            if donated and position in donated
            else []
        )
        parameters.append(f"{argument.name}: {_described(argument.spec, name, *reuse)}")

    primitives = dict.fromkeys(equation.primitive for equation in program.walk())
    constants = [each for each in primitives if isinstance(each, Constant) and not each.is_small]
    for constant in constants:
        value = writer.parameter(f"constant_{constant.digest[:8]}", constant.infer())
        writer.parameters[constant.digest] = value
        tag = f"ferrule.constant = {string(f'sha256:{constant.digest}')}"
        parameters.append(f"{value.name}: {value.type} {{{tag}}}")

    names = [tree.dotted(["result", *path]) for path in signature.results.paths()]
    totals = signature.names[signature.arguments.num_leaves :]
    results = list(map(_described, program.output_specs, [*names, *totals, "status"]))
    read_sizes(writer, arguments)
    writer.finish("return", writer.program(program, arguments))
    lines = [
        f"module{_module_attributes(program, failures)} {{",
        *declarations.values(),
        f"  func.func @main({_one_to_a_line(parameters)}) -> ({_one_to_a_line(results)}) {{",
        *writer.lines,
        "  }",
        "}\n",
    ]
    return Module("\n".join(lines), constants, writer.host_calls, sorted(writer.flags))


def _described(spec: Spec, name: str, *others: str) -> str:
    attributes = [f"ferrule.name = {string(name)}", *others]
    if not is_static(spec.shape):
        attributes.append(f"ferrule.shape = {array(string(str(size)) for size in spec.shape)}")
    return f"{tensor_type(spec)} {{{joined(attributes)}}}"


def _one_to_a_line(items: Sequence[str], indent: str = "  ") -> str:
    return ",".join(f"\n{indent}  {item}" for item in items) + f"\n{indent}" if items else ""


def _module_attributes(program: Program, failures: Sequence[Failure]) -> str:
    attributes = []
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
    return f" attributes {{{joined(attributes)}}}" if attributes else ""

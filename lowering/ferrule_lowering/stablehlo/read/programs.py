"""Converts a function of a parsed module to a `Program`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ferrule import errors, nesting, shapes
from ferrule.control.checks import CheckStatus
from ferrule.dims import Dim
from ferrule.errors import (
    ArgumentError,
    FerruleError,
    ParseError,
    ShapeError,
    StructureError,
    UnsupportedError,
)
from ferrule.ir import Constant, Program, Signature, Var
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build
from ferrule.transforms.simplify import simplify
from ferrule_lowering.stablehlo.read import (
    calls,  # noqa: F401 (importing them registers their readers)
    composites,  # noqa: F401 (importing them registers their readers)
    indexing,  # noqa: F401 (importing them registers their readers)
    loops,  # noqa: F401 (importing them registers their readers)
    matrices,  # noqa: F401 (importing them registers their readers)
    ordering,  # noqa: F401 (importing them registers their readers)
    pointwise,  # noqa: F401 (importing them registers their readers)
    reductions,  # noqa: F401 (importing them registers their readers)
    structure,  # noqa: F401 (importing them registers their readers)
    windows,  # noqa: F401 (importing them registers their readers)
)
from ferrule_lowering.stablehlo.read.operations import Function, Module, Operation, Port
from ferrule_lowering.stablehlo.read.parser import parse
from ferrule_lowering.stablehlo.read.reader import Reader, fits_type, reads
from ferrule_lowering.stablehlo.write.composites import PortableWriter
from ferrule_lowering.stablehlo.write.syntax import joined

_DECOMPOSE_CHLO = "builtin.module(func.func(chlo-legalize-to-stablehlo))"


def entry_point(module: Module) -> str:
    public = [
        name
        for name, function in module.functions.items()
        if function.operation.get("sym_visibility", "public") == "public"
    ]
    if "main" not in module.functions and len(public) != 1:
        raise UnsupportedError(f"{module.label} has neither a main nor just one public function")
    return "main" if "main" in module.functions else public[0]


def read_program(
    module: Module,
    name: str,
    constants: Mapping[str, Constant] | None,
    writers: Sequence[type[PortableWriter]] = (PortableWriter,),
    wanted: Sequence[Spec] | None = None,
) -> Program:
    """Reads the function `name`. Without `constants`, large ones stay parameters named by hash.

    `wanted` has a spec for each parameter, which gives the sizes that the text leaves dynamic.
    """
    function = module.functions[name]
    try:
        known = {
            n: Dim(n, **bounds) for n, bounds in module.operation.get("ferrule.dims", {}).items()
        }
        failures = tuple(
            (errors.class_named(check["error"]), str(check["message"]))
            for check in module.operation.get("ferrule.checks", ())
        )
        names = [_name(port, f"arg{n}") for n, port in enumerate(function.parameters)]
        specs = [_spec(port, n, known) for n, port in enumerate(function.parameters)]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        if isinstance(error, FerruleError):
            error.message = f"{_place(module, function)}: {error.message}"
            raise
        raise ParseError(f"{module.label} has a damaged ferrule attribute") from None
    given = {
        n: _constant(names[n], specs[n], constants)
        for n, port in enumerate(function.parameters)
        if constants is not None and "ferrule.constant" in port.attributes
    }
    is_own = any(
        "ferrule.name" in port.attributes for port in function.parameters + function.results
    )
    reader = Reader(module, is_own, known, writers)

    def body(*inputs: Var) -> Sequence[Var]:
        free = iter(inputs)
        operands = [bind(given[n])[0] if n in given else next(free) for n in range(len(specs))]
        results = reader.call(name, operands)
        if not all(isinstance(result, Var) for result in results):
            raise UnsupportedError(
                f"{_place(module, function)}: Ferrule lacks a result that is a tuple"
            )
        if failures and results:
            bind(CheckStatus(failures), results.pop())
        return results

    kept = [n for n in range(len(specs)) if n not in given]
    if wanted is not None and len(wanted) != len(kept):
        raise StructureError(
            f"from_stablehlo: `args` has {len(wanted)} arrays, and the module takes {len(kept)}",
            "JAX leaves out those that its function does not use.",
        )
    for n, spec in zip(kept, wanted or (), strict=False):
        if not fits_type(spec, (port := function.parameters[n]).type):
            raise ShapeError(f"from_stablehlo: parameter {n} is a {port.type.text}, not {spec}")
        specs[n] = specs[n] if "ferrule.shape" in port.attributes else spec
    program = simplify(build(body, [specs[n] for n in kept]))
    return replace(program, signature=_signature(program, [names[n] for n in kept], function))


def _place(module: Module, function: Function) -> str:
    line = function.operation.line
    return f"{module.label}, line {line}" if line else module.label


def _name(port: Port, default: str) -> str:
    return str(port.get("ferrule.constant") or port.get("ferrule.name", default))


def _spec(port: Port, position: int, known: Mapping[str, Dim]) -> Spec:
    sizes = port.get("ferrule.shape") or [
        f"arg{position}_{axis}" if size is None else size
        for axis, size in enumerate(port.type.shape)
    ]
    spec = shapes.parse_spec(f"{port.type.dtype.name}[{joined(sizes)}]", known)
    if tuple(size if isinstance(size, int) else None for size in spec.shape) != port.type.shape:
        raise ParseError(f"the ferrule.shape {spec} contradicts the type {port.type.text}")
    return spec


def _constant(tag: str, spec: Spec, constants: Mapping[str, Constant]) -> Constant:
    constant = constants.get(tag.removeprefix("sha256:"))
    if constant is None or constant.infer() != spec:
        raise ArgumentError(
            f"from_stablehlo: none of the constants is the {spec} with the hash {tag}"
        )
    return constant


def _signature(program: Program, names: Sequence[str], function: Function) -> Signature:
    outputs = program.outputs
    are_identifiers = all(map(str.isidentifier, names)) and len(set(names)) == len(names)
    return Signature(
        nesting.flatten((program.inputs, {}))[1],
        nesting.flatten(outputs[0] if len(outputs) == 1 else outputs)[1],
        tuple(names),
        tuple(names if are_identifiers else (f"arg{n}" for n in range(len(names)))),
        result_names=tuple(_name(port, "") for port in function.results[: len(outputs)]),
    )


@reads(*(f"chlo.{name}" for name in ("lgamma", "digamma", "polygamma", "zeta", "bessel_i1e")))
@reads("chlo.erfc", "chlo.erf_inv", "chlo.is_inf", "chlo.is_pos_inf", "chlo.is_neg_inf")
def _special_function(reader: Reader, operation: Operation, *operands: Var) -> list[Var]:
    """Reads a CHLO function by running `chlo-legalize-to-stablehlo` on its scalar form."""
    types = [f"tensor<{value.type.element}>" for value in operation.operands]
    result = f"tensor<{operation.results[0].type.element}>"
    names = [f"%x{n}" for n in range(len(types))]
    text = f"""func.func @main({joined(map("{}: {}".format, names, types))}) -> {result} {{
      %y = "{operation.name}"({joined(names)}) : ({joined(types)}) -> {result}
      return %y : {result}
    }}"""
    module = parse(text, f"the decomposition of {operation.name}", _DECOMPOSE_CHLO)
    return Reader(module, False, {}).scalar_function(module.functions["main"].body)(*operands)

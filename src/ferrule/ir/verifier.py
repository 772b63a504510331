"""Checks that a program is closed, defines each value once and is well typed."""

from collections.abc import Iterable

from ferrule.errors import FerruleError, VerificationError
from ferrule.ir.program import Program, Var


def verify(program: Program) -> None:
    defined: set[Var] = set()

    def define(variables: Iterable[Var], where: str) -> None:
        for var in variables:
            if var in defined:
                raise VerificationError(f"{where}: a value of type {var.spec} is defined twice")
            defined.add(var)

    def use(variables: Iterable[Var], where: str) -> None:
        for var in variables:
            if var not in defined:
                raise VerificationError(f"{where}: a value of type {var.spec} is not yet defined")

    define(program.inputs, "inputs")
    for primitive, operands, results, location in program.equations:
        use(operands, primitive.name)
        for nested in primitive.programs:
            verify(nested)
        try:
            inferred = primitive.listed(primitive.infer(*(var.spec for var in operands)))
        except FerruleError as error:
            raise VerificationError(error.message, location=location) from error
        if inferred != (declared := [var.spec for var in results]):
            raise VerificationError(
                f"{primitive.name}: type inference gives {inferred}, but the results are declared "
                f"as {declared}",
                location=location,
            )
        define(results, primitive.name)
    use(program.outputs, "outputs")

"""Numbers on IREE's host virtual machine: sizes, assertions and polls for Ctrl-C."""

from dataclasses import dataclass

from ferrule import dims
from ferrule.control.checks import Failure
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ops.base import Effect
from ferrule.spec import Spec
from ferrule_lowering.legalize.signless import as_signless
from ferrule_lowering.stablehlo.syntax import joined, string, tensor_type
from ferrule_lowering.stablehlo.writer import Value, Writer, emit


def index(writer: Writer, size: Size) -> str:
    """A size as a host value. Those that a replay gives rise to are polynomials in its count."""
    total = ""
    for monomial, coefficient in dims.terms(size) or [((), 0)]:
        factors = [writer.host_sizes[str(atom)] for atom in monomial]
        if coefficient != 1 or not factors:
            factors.append(writer.host(f"arith.constant {coefficient} : index"))
        term = factors.pop()
        for factor in factors:
            term = writer.host(f"arith.muli {term}, {factor} : index")
        total = writer.host(f"arith.addi {total}, {term} : index") if total else term
    return total


def shaped(writer: Writer, spec: Spec) -> str:
    """A tensor type as IREE's own operations want it, with the values of its run-time sizes."""
    sizes = [index(writer, size) for size in spec.shape if not isinstance(size, int)]
    return tensor_type(spec) + (f"{{{joined(sizes)}}}" if sizes else "")


def to_host(writer: Writer, scalar: Value) -> str:
    """Waits for the device."""
    return writer.host(f"tensor.extract {writer.use(scalar)}[] : {scalar.type}")


def keep_alive(writer: Writer, x: Value) -> None:
    """A use that stays. StableHLO's own barrier is removed if its result is unused."""
    x = as_signless(writer, x)
    writer.assign(f"util.optimization_barrier {writer.use(x)} : {x.type}", x.spec)


def poll(writer: Writer) -> None:
    """Lets Python handle a signal, such as Ctrl-C."""
    writer.declarations["poll"] = "  func.func private @host.poll()"
    writer.line("func.call @host.poll() : () -> ()")


@dataclass(frozen=True)
class AssertStatus(Effect):
    """Fails the call with the message of the check that its operand numbers, if that is not 0."""

    failures: tuple[Failure, ...]

    def evaluate(self, status: NumPyArray) -> list[NumPyArray]:
        if status:
            failure = self.failures[int(status) - 1]
            raise failure.error(failure.message, location=failure.location)
        return []


@emit.register
def _assert_status(primitive: AssertStatus, writer: Writer, status: Value) -> list[Value]:
    found = to_host(writer, status)
    for number, failure in enumerate(primitive.failures, 1):
        expected = writer.host(f"arith.constant {number} : i32")
        passed = writer.host(f"arith.cmpi ne, {found}, {expected} : i32")
        message = f"check {number} failed: {failure.error.__name__}: {failure.message}"
        writer.line(f"cf.assert {passed}, {string(message)}")
    return []

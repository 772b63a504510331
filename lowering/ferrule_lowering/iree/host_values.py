"""Scalars in IREE's VM: sizes, assertions and polls for Ctrl-C."""

from dataclasses import dataclass

from ferrule.control.checks import Failure
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ops.base import Effect
from ferrule.polynomials import Interval
from ferrule.spec import Spec
from ferrule_lowering.barriers import DistinctBarrier
from ferrule_lowering.iree.signless import as_signless, restored
from ferrule_lowering.stablehlo.write.sizes import compute
from ferrule_lowering.stablehlo.write.syntax import in_tensor, joined, string, tensor_type
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit

#: IREE passes sizes to a device as 32-bit integers.
LARGEST_SIZE = 2**31 - 1
_ON_INDICES = {"add": "addi", "multiply": "muli", "min": "minsi", "max": "maxsi"}

#: The prefix of the names of a loop body's carries.
CARRY = "carry"


def index(writer: Writer, size: Size) -> str:
    """Emits a size as an `index` value on the host, and returns its name."""

    def once(text: str) -> str:
        if text not in writer.computed:
            writer.computed[text] = writer.host(text)
        return writer.computed[text]

    def apply(function: str, left: str, right: str) -> str:
        def operation(name: str, first: str, second: str) -> str:
            return once(f"arith.{name} {first}, {second} : index")

        if function in _ON_INDICES:
            return operation(_ON_INDICES[function], left, right)
        quotient = operation("floordivsi", left, right)
        if function == "floordiv":
            return quotient
        return operation("subi", left, operation("muli", quotient, right))

    return compute(size, writer.host_sizes, lambda n: once(f"arith.constant {n} : index"), apply)


def assumed(writer: Writer, size: str, bounds: Interval) -> str:
    """Tells IREE a size's bounds, so that it takes one push constant instead of two."""
    least, greatest = int(bounds[0]), int(min(bounds[1], LARGEST_SIZE))
    return writer.host(f"util.assume.int {size}<umin = {least}, umax = {greatest}> : index")


def shaped(writer: Writer, spec: Spec) -> str:
    """A tensor type as IREE's own operations want it, with the values of its run-time sizes."""
    sizes = [index(writer, size) for size in spec.shape if not isinstance(size, int)]
    return tensor_type(spec) + (f"{{{joined(sizes)}}}" if sizes else "")


def to_host(writer: Writer, scalar: Value) -> str:
    """Reads a scalar to the host, which waits for the device.

    A loop's carry goes through a barrier first. If a finished kernel has read the carry, IREE's
    timepoint elision would otherwise never terminate.
    """
    if scalar.name.startswith(f"%{CARRY}."):
        scalar = keep_alive(writer, scalar)
    found = writer.host(f"tensor.extract {writer.use(scalar)}[] : {scalar.type}")
    is_widened = in_tensor(scalar.spec.dtype) != scalar.spec.dtype
    return writer.host(f"arith.trunci {found} : i32 to i1") if is_widened else found


def keep_alive(writer: Writer, x: Value) -> Value:
    """Emits a use of `x` that IREE keeps. It would remove an unused StableHLO barrier."""
    x = as_signless(writer, x)
    return writer.assign(f"util.optimization_barrier {writer.use(x)} : {x.type}", x.spec)


@dataclass(frozen=True)
class KeepAlive(Effect):
    """A use that comes after all others, so that IREE cannot update its operand in place."""


@emit.register
def _keep_alive(primitive: KeepAlive, writer: Writer, x: Value) -> list[Value]:
    keep_alive(writer, x)
    return []


@emit.register
def _distinct_barrier(primitive: DistinctBarrier, writer: Writer, x: Value) -> Value:
    return restored(writer, keep_alive(writer, x), x.spec.dtype)


def ask_host(writer: Writer, name: str) -> str:
    """Calls an optional import from Ferrule's runtime. Returns its i64, or 0 if a host lacks it."""
    writer.declarations[name] = f"  vm.import private optional @host.{name}() -> i64"
    resolved = writer.host(f"vm.import.resolved @host.{name} : i32")
    is_there = writer.host(f"arith.trunci {resolved} : i32 to i1")
    zero, answer = writer.host("arith.constant 0 : i64"), writer.fresh(name)
    return writer.host(
        f"scf.if {is_there} -> i64 {{ {answer} = vm.call @host.{name}() : () -> i64 "
        f"scf.yield {answer} : i64 }} else {{ scf.yield {zero} : i64 }}"
    )


def poll(writer: Writer) -> None:
    """Lets Python handle a signal, such as Ctrl-C."""
    ask_host(writer, "check_signals")


@dataclass(frozen=True)
class AssertStatus(Effect):
    """Fails the call if its operand is not 0, with the message of the check of that number."""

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

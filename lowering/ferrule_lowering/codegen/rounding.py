"""Makes cpu kernels match NumPy bit for bit, by rounding products and keeping denormals."""

from dataclasses import dataclass

from ferrule import dtypes
from ferrule.dtypes import NumPyArray
from ferrule.ir import Var
from ferrule.ops.pointwise import Elementwise, Pointwise, multiply
from ferrule.spec import Spec
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine


@dataclass(frozen=True)
class RoundedProduct(Pointwise):
    """A product that, unlike a plain `multiply`, is never contracted into a fused multiply-add."""

    @property
    def is_exact(self) -> bool:
        return True

    def infer(self, x: Spec, y: Spec) -> Spec:
        return multiply.infer(x, y)

    def evaluate(self, x: NumPyArray, y: NumPyArray) -> NumPyArray:
        return x * y


@dataclass(frozen=True)
class Rounded(Pointwise):
    """The identity, as a fence that keeps LLVM from fusing its operand with its users."""

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x


@on(multiply)
def round_products(primitive: Elementwise, x: Var, y: Var) -> Var | None:
    """Rounds float32 and float64 products. Narrower floats are rounded when converted back."""
    return RoundedProduct()(x, y) if x.dtype in (dtypes.FLOAT32, dtypes.FLOAT64) else None


_ENTER_ON_X86 = """\
%one = llvm.mlir.constant(1 : i32) : i32
%saved = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
%mode = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
%ieee = llvm.mlir.constant(0x1f80 : i32) : i32
llvm.store %ieee, %mode : i32, !llvm.ptr
llvm.call_intrinsic "llvm.x86.sse.stmxcsr"(%saved) : (!llvm.ptr) -> ()
llvm.call_intrinsic "llvm.x86.sse.ldmxcsr"(%mode) : (!llvm.ptr) -> ()"""
_LEAVE_ON_X86 = 'llvm.call_intrinsic "llvm.x86.sse.ldmxcsr"(%saved) : (!llvm.ptr) -> ()'
_ENTER_ON_ARM = """\
%saved = llvm.call_intrinsic "llvm.aarch64.get.fpcr"() : () -> i64
%ieee = llvm.mlir.constant(0 : i64) : i64
llvm.call_intrinsic "llvm.aarch64.set.fpcr"(%ieee) : (i64) -> ()"""
_LEAVE_ON_ARM = 'llvm.call_intrinsic "llvm.aarch64.set.fpcr"(%saved) : (i64) -> ()'


def keeping_denormals(machine: Machine) -> tuple[list[str], list[str]]:
    """Returns a kernel's first and last lines, which suspend IREE's flushing of denormals."""
    if not machine.is_exact:
        return [], []
    if machine.arch == "aarch64":
        return _ENTER_ON_ARM.splitlines(), [_LEAVE_ON_ARM]
    return _ENTER_ON_X86.splitlines(), [_LEAVE_ON_X86]

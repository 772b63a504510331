"""Cholesky, triangular solves and Fourier transforms."""

from ferrule.composites.factorizations import Cholesky
from ferrule.composites.matrices import TriangularSolve
from ferrule.ir import Var
from ferrule.ops.complexes import conjugate
from ferrule.ops.fourier import Fft
from ferrule.ops.shape import move_axis
from ferrule_lowering.stablehlo.read.operations import Operation
from ferrule_lowering.stablehlo.read.reader import Reader, reads


def _flipped(x: Var, flips: bool) -> Var:
    return move_axis(x, x.ndim - 1, x.ndim - 2) if flips else x


@reads("cholesky")
def _cholesky(reader: Reader, operation: Operation, a: Var) -> Var:
    is_upper = not operation.get("lower", False)
    return _flipped(Cholesky()(_flipped(a, is_upper)), is_upper)


@reads("triangular_solve")
def _triangular_solve(reader: Reader, operation: Operation, a: Var, b: Var) -> Var:
    form, is_right = operation.get("transpose_a"), not operation.get("left_side")
    flips = (form != "NO_TRANSPOSE") != is_right
    solve = TriangularSolve(operation.get("lower") != flips, operation.get("unit_diagonal"))
    a = _flipped(conjugate(a) if form == "ADJOINT" else a, flips)
    return _flipped(solve(a, _flipped(b, is_right)), is_right)


@reads("fft")
def _fft(reader: Reader, operation: Operation, x: Var) -> Var:
    kind, last = operation.get("fft_type").lower(), x.ndim - 1
    steps = list(enumerate(reversed(operation.get("fft_length"))))
    for back, length in steps[:: -1 if kind == "irfft" else 1]:
        transform = Fft(kind.replace("r", "") if back else kind, length)
        x = move_axis(transform(move_axis(x, last - back, last)), last, last - back)
    return x

"""The linear algebra that StableHLO has operations for."""

from ferrule.composites.factorizations import Cholesky
from ferrule.composites.matrices import TriangularSolve
from ferrule.ops.fourier import Fft
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit


@emit.register
def _cholesky(primitive: Cholesky, writer: Writer, a: Value) -> list[Value]:
    return [writer.assign(f"stablehlo.cholesky {writer.use(a)}, lower = true : {a.type}", a.spec)]


@emit.register
def _triangular_solve(
    primitive: TriangularSolve, writer: Writer, a: Value, b: Value
) -> list[Value]:
    lower, is_unit = (str(flag).lower() for flag in (primitive.lower, primitive.unit_diagonal))
    text = (
        f'"stablehlo.triangular_solve"({writer.use(a, b)}) <{{left_side = true, lower = {lower}, '
        f"transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = {is_unit}}}> : "
        f"({a.type}, {b.type}) -> {b.type}"
    )
    return [writer.assign(text, b.spec)]


@emit.register
def _fft(primitive: Fft, writer: Writer, x: Value) -> Value:
    attributes = f", type = {primitive.kind.upper()}, length = [{primitive.length}]"
    return writer.call("fft", [x], primitive.infer(x.spec), attributes)

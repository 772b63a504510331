"""Decomposes factorizations, which IREE lacks, and FFTs, which it has only for real 2**n points."""

from ferrule.composites.matrices import MatrixOperation
from ferrule.ir import Var
from ferrule.ops.fourier import Fft
from ferrule.spec import is_static
from ferrule.trace.builder import Rule
from ferrule.trace.tracer import Tracer
from ferrule_lowering.decompose.linear_algebra import batches, fourier
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine


def own_factorizations(machine: Machine) -> Rule:
    @on(MatrixOperation)
    def rule(primitive: MatrixOperation, *operands: Var) -> list[Var]:
        fits_kernel = machine.has_vector_kernels and all(is_static(x.shape[-2:]) for x in operands)
        return (batches.one_by_one if fits_kernel else batches.all_at_once)(primitive, *operands)

    return rule


@on(Fft)
def fourier_as_products(primitive: Fft, x: Var) -> Var:
    return fourier.transform(Tracer(x), **primitive.params).value

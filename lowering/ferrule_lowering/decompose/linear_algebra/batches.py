"""Selects the algorithm for each matrix operation, and applies it over the batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ferrule import dims
from ferrule.composites.base import over_batch, traced_all, values
from ferrule.composites.factorizations import Cholesky, Lu, Qr
from ferrule.composites.matrices import MatrixOperation, TriangularSolve
from ferrule.composites.spectra import Eig, Eigh, Svd
from ferrule.control.scan import Scan
from ferrule.ir import Program, Var
from ferrule.ops.pointwise import Detach
from ferrule.ops.shape import reshape, zeros
from ferrule.trace.builder import build, inline
from ferrule.transforms.rewrite import apply_rules
from ferrule.transforms.simplify import simplify
from ferrule_lowering.decompose.linear_algebra import general, hermitian, reflections, triangular

_ALGORITHMS: dict[type[MatrixOperation], Callable[..., Any]] = {
    TriangularSolve: lambda a, b, **options: [triangular.substitute(a, b, **options)],
    Cholesky: triangular.cholesky,
    Lu: triangular.lu,
    Qr: reflections.qr,
}
#: Each has two forms: `in_order`, for one matrix in a CPU kernel, and one on whole arrays.
_ITERATIONS: dict[type[MatrixOperation], Callable[..., Any]] = {
    Eigh: hermitian.eigh,
    Svd: hermitian.svd,
    Eig: general.eig,
}


def _of_one(primitive: MatrixOperation, *matrices: Var, in_order: bool = False) -> list[Var]:
    specs = primitive.infer(*(x.spec for x in matrices))
    if all(spec.is_empty for spec in specs):
        return list(map(zeros, specs))
    kind = type(primitive)
    algorithm = _ALGORITHMS.get(kind) or partial(_ITERATIONS[kind], in_order=in_order)
    return values(algorithm(*traced_all(matrices), **primitive.params))


def all_at_once(primitive: MatrixOperation, *operands: Var) -> list[Var]:
    """Runs each step of the algorithm on the whole batch at once, which suits a GPU."""

    def batched(*stacks: Var) -> list[Var]:
        return over_batch(partial(_of_one, primitive), stacks, stacks[0].ndim - 2)

    # A vmapped loop detaches its finished batch elements. Autodiff is done, so drop `Detach`.
    program = apply_rules(
        build(batched, [x.spec for x in operands]),
        lambda equation, inputs: inputs if isinstance(equation.primitive, Detach) else None,
    )
    return inline(simplify(program), operands)


@dataclass(frozen=True)
class EachMatrix(Scan):
    """A scan over a batch of matrices. No work is hoisted out, so that it can be one kernel."""

    @property
    def may_never_end(self) -> bool:
        return False  # each iteration has a limit, whatever the matrix holds

    def simplify(self, *operands: Var) -> list[Var] | None:
        return super().simplify(*operands) if dims.same(self.length, 0) else None


def one_by_one(primitive: MatrixOperation, *operands: Var) -> list[Var]:
    """Loops over the batch, so each matrix stays in cache and takes only the steps it needs."""
    batch = operands[0].shape[:-2]
    count = dims.product(batch)
    if any(x.spec.is_empty for x in operands):
        return all_at_once(primitive, *operands)

    def step(_: list[Var], matrices: list[Var]) -> tuple[Sequence[Var], Sequence[Var]]:
        return [], _of_one(primitive, *matrices, in_order=True)

    stacks = [reshape(x, (count, *x.shape[-2:])) for x in operands]
    _, results = EachMatrix(Program((), (), ()), 0, 0, count, False).loop(step, [], stacks)
    return [reshape(y, batch + y.shape[1:]) for y in results]

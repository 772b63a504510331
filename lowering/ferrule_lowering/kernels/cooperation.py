"""The interface through which the generator writes loop nests for a GPU's threads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ferrule.ops.dot import DotGeneral
from ferrule.ops.reduce import Reduce
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.kernels.arrays import Array, Memory


class Cooperative(Code):
    """A builder for code that several GPU threads run together.

    The threads divide up each loop nest that writes shared memory, and all run the rest
    redundantly. So every thread has the same values on its stack, and takes the same branches.
    """

    def copy(self, sources: Sequence[Array], targets: Sequence[Memory]) -> None:
        raise NotImplementedError

    def reduce(self, primitive: Reduce, x: Array, target: Memory) -> None:
        raise NotImplementedError

    def multiply(self, product: DotGeneral, x: Array, y: Array, target: Memory) -> None:
        raise NotImplementedError

    @contextmanager
    def in_parallel(self) -> Iterator[None]:
        with self.within([]) as body:
            yield
        self.append(ir.Parallel(body))


def is_private(x: Memory) -> bool:
    return x.buffer.space == "stack"

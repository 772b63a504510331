"""Prefetches the next block of a product's weights piecemeal, while the current one is used."""

from collections.abc import Callable

from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Index, product
from ferrule_lowering.codegen.ir import Prefetch, Registers
from ferrule_lowering.kernels.arrays import CACHE_LINE, Memory


def fetcher(
    code: Code, block: Memory, along: int, rows: Extent, height: int
) -> Callable[[Index], None]:
    """Returns a function that, given a tile's first row, prefetches its share of `block`.

    `block` is contiguous along the axis `along`. Each tile covers `height` of the `rows`.
    """
    columns, inner = block.shape[-1], range(len(block.shape) - 1)
    count, step = (
        (columns, block.strides[-1]) if along in inner else (block.shape[0], block.strides[0])
    )
    across = inner if along in inner else range(1, len(block.shape))
    span = sum(((block.shape[a] - 1) * block.strides[a] for a in across), Index(1))
    span = code.on_indices("minimum", span, product(block.shape[a] for a in across))
    share = code.on_indices(
        "divide", count * height + rows - 1, code.on_indices("maximum", rows, 1)
    )

    def fetch(first_row: Index) -> None:
        def stretch(number: Index, _: Registers) -> None:
            def line(at: Index, _: Registers) -> None:
                code.append(Prefetch(block.buffer, block.offset + number * step + at, "later"))

            code.loop(0, span, CACHE_LINE // block.dtype.itemsize, line)

        first = code.on_indices("divide", first_row, height) * share
        code.loop(first, code.on_indices("minimum", first + share, count), 1, stretch)

    return fetch

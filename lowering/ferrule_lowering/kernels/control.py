"""The kernel code of loops."""

from collections.abc import Sequence

from ferrule.control.scan import Scan
from ferrule.ir.dataflow import chunks
from ferrule_lowering.kernels.arrays import Array, Memory
from ferrule_lowering.kernels.code import Index, Registers
from ferrule_lowering.kernels.generator import Generator, Site, generate
from ferrule_lowering.kernels.nests import copy


def run_steps(
    generator: Generator,
    scan: Scan,
    steps: tuple[Index | int, Index | int],
    last: Index,
    operands: Sequence[Array],
    results: Sequence[Memory],
) -> None:
    """Runs a range of steps, of which `last` is the scan's last. Updates the carries in place."""
    carries, stacks, shared = scan.groups(operands)

    def step(count: Index, _: Registers) -> None:
        index = last + count * -1 if scan.reverse else count
        rows = [x.remap(x.shape[1:], lambda place: (index, *place)) for x in stacks]
        after, outputs = chunks(
            generator.run(scan.body, carries + rows + shared, carries), scan.carries
        )
        for output, result in zip(outputs, results, strict=True):
            copy(generator.code, output, result.row(index))
        generator.assign(carries, after)

    generator.code.loop(*steps, 1, step)


def own_carries(site: Site, carries: Sequence[Array], others: Sequence[Array]) -> list[Memory]:
    """The first carries of a loop, each in memory that only that carry uses."""
    return [
        site.updatable(carry, [*carries[:position], *carries[position + 1 :], *others])
        for position, carry in enumerate(carries)
    ]


@generate.register
def _scan(scan: Scan, site: Site, *operands: Array) -> list[Memory]:
    first, stacks, shared = scan.groups(operands)
    shared = list(map(site.generator.stored, shared))
    carries = own_carries(site, first, stacks + shared)
    results = [site.allocate(position) for position in range(scan.carries, len(site.results))]
    length = int(scan.length)
    run_steps(
        site.generator, scan, (0, length), Index(length - 1), [*carries, *stacks, *shared], results
    )
    return carries + results

"""The kernel code of loops and branches."""

from collections.abc import Sequence

from ferrule import dtypes
from ferrule.control.scan import Scan
from ferrule.control.switch import Switch
from ferrule.control.while_loop import While
from ferrule.ir.dataflow import chunks
from ferrule.ops.elementwise import bitwise_and, bitwise_xor, equal
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.ir import Register, Registers
from ferrule_lowering.kernels.arrays import Array, Memory, Reader
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.generator import Generator, Shapes, Site, generate
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.optimize.accesses import origin
from ferrule_lowering.size_marks import SizeMark


class Interruptible(Generator):
    """A generator whose nested `While` loops, which may never end, stop on a flag from the host."""

    def __init__(self, frame: Frame, shape_of: Shapes, address: Index) -> None:
        """`address` is the host address of the flag, or 0 if there is no flag."""
        super().__init__(frame, shape_of)
        self._address = address

    def may_go_on(self) -> Register:
        code = self.code
        return code.apply(equal, code.host_flag(self._address), code.constant(0, dtypes.INT32))


def run_steps(
    generator: Generator,
    scan: Scan,
    steps: tuple[Index | int, Index | int],
    last: Index,
    operands: Sequence[Array],
    results: Sequence[Memory],
) -> bool:
    """Writes a loop over a range of a scan's steps. `last` is the scan's last index.

    Returns whether the step updates every carry in place, with no copy.
    """
    (carries, stacks, shared), in_place = scan.groups(operands), list[bool]()

    def step(count: Index, _: Registers) -> None:
        index = last - count if scan.reverse else count
        rows = [x.remap(x.shape[1:], lambda place: (index, *place)) for x in stacks]
        after, outputs = chunks(
            generator.run(scan.body, carries + rows + shared, carries), scan.carries
        )
        for output, result in zip(outputs, results, strict=True):
            copy(generator.code, output, result.row(index))
        generator.assign(carries, after)
        in_place.extend(x is y for x, y in zip(carries, after, strict=True))

    generator.code.loop(*steps, 1, step)
    return all(in_place)


def run_while(
    generator: Generator, loop: While, operands: Sequence[Array], most: Index | None = None
) -> None:
    """Writes a loop that updates the carries until the first is false, or for `most` steps."""
    code, (carries, _, shared) = generator.code, loop.groups(operands)

    def condition(count: Index) -> Register:
        holds = carries[0].load(code, (), 1)
        if most is None and isinstance(generator, Interruptible):
            return code.apply(bitwise_and, holds, generator.may_go_on())
        if most is None:
            return holds
        return code.apply(bitwise_and, holds, code.test("within", count, most))

    code.loop_while(
        condition,
        lambda: generator.assign(carries, generator.run(loop.body, carries + shared, carries)),
    )


def own_carries(site: Site, carries: Sequence[Array], others: Sequence[Array]) -> list[Memory]:
    """Returns a loop's initial carries, each in writable memory that nothing else aliases."""
    carries = [site.apart(x, carries) for x in carries]
    return [
        site.updatable(carry, [*carries[:position], *carries[position + 1 :], *others])
        for position, carry in enumerate(carries)
    ]


@generate.register
def _scan(scan: Scan, site: Site, *operands: Array) -> list[Memory]:
    first, stacks, shared = scan.groups(operands)
    shared = [site.apart(x, first) for x in map(site.generator.stored, shared)]
    stacks = [site.apart(x, first) for x in stacks]
    carries = own_carries(site, first, stacks + shared)
    results = [site.allocate(position) for position in range(scan.carries, len(site.results))]
    (length,) = site.extents([scan.length])
    run_steps(
        site.generator,
        scan,
        (0, length),
        Index.of(length - 1),
        [*carries, *stacks, *shared],
        results,
    )
    return carries + results


@generate.register
def _while(loop: While, site: Site, *operands: Array) -> list[Memory]:
    first, _, shared = loop.groups(operands)
    shared = [site.apart(x, first) for x in map(site.generator.stored, shared)]
    carries = own_carries(site, first, shared)
    run_while(site.generator, loop, [*carries, *shared])
    return carries


@generate.register
def _switch(switch: Switch, site: Site, index: Array, *operands: Array) -> list[Memory]:
    code, generator = site.code, site.generator
    number = Reader(code).read(index, (), 1)
    inputs = [site.apart(x, operands) for x in map(generator.stored, operands)]
    owned: dict[int, Memory] = {}
    for position, result in enumerate(site.results):
        found = {origin(each, each.outputs[position]) for each in switch.branches} - {None}
        operand = found.pop() if len(found) == 1 and result.ndim else None
        if operand is not None and inputs[operand] not in owned.values():
            others = [*inputs[:operand], *inputs[operand + 1 :]]
            owned[position] = inputs[operand] = site.updatable(inputs[operand], others)
    results = [owned.get(n) or site.allocate(n) for n in range(len(site.results))]
    is_taken = [
        code.apply(equal, number, code.constant(n, number.dtype))
        for n in range(len(switch.branches) - 1)
    ]
    is_last = code.constant(True, dtypes.BOOL)
    for test in is_taken:
        is_last = code.apply(bitwise_xor, is_last, test)
    for branch, test in zip(switch.branches, [*is_taken, is_last], strict=True):
        with code.when(test):
            generator.assign(results, generator.run(branch, inputs, list(owned.values())))
    return results


@generate.register
def _size_mark(mark: SizeMark, site: Site, *value: Array) -> list[Array]:
    if value:
        site.frame.sizes.enter(
            mark.size, site.code.to_index(Reader(site.code).read(value[0], (), 1))
        )
    else:
        site.frame.sizes.leave()
    return []

"""Merges a thread's accesses to four neighbouring elements into one aligned access."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial

from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.builder import Code

#: The elements in one wide access. A GPU moves at most four 32-bit values at once.
RUN = 4


def with_wide_accesses(code: Code, block: ir.Block) -> ir.Block:
    # On Vulkan a wide access needs a second view of its buffer, which only a binding can have.
    spaces = ir.BINDINGS if code.machine.is_spirv else (*ir.BINDINGS, "workgroup")
    statements = {
        place: [ir.map_blocks(each, partial(with_wide_accesses, code))]
        for place, each in enumerate(block)
    }
    for places in _runs(block, spaces):
        accesses = [each for n in places if isinstance(each := block[n], ir.Load | ir.Store)]
        buffer, start = accesses[0].buffer, accesses[0].index
        vector = code.register(buffer.dtype, RUN)
        statements |= {place: [] for place in places}
        if loads := [each for each in accesses if isinstance(each, ir.Load)]:
            lanes = (ir.Shuffle(each.result, (vector,), [n]) for n, each in enumerate(loads))
            statements[min(places)] = [ir.Load(vector, buffer, start), *lanes]
        else:
            values = tuple(each.value for each in accesses if isinstance(each, ir.Store))
            statements[max(places)] = [ir.Pack(vector, values), ir.Store(buffer, start, vector)]
    return [each for own in statements.values() for each in own]


def _runs(block: ir.Block, spaces: Collection[ir.Space]) -> Iterator[list[int]]:
    """Yields the positions in `block` of each four accesses that can merge, in address order."""
    found: defaultdict[object, dict[int, int]] = defaultdict(dict)
    #: Only accesses of one epoch merge. A buffer starts a new epoch at any barrier or nested block,
    #: between loads and stores, and between two stores that might overlap.
    epochs: dict[ir.Buffer, tuple[object, int]] = {}
    for place, statement in enumerate(block):
        if hasattr(statement, "body") or isinstance(statement, ir.Barrier):
            epochs.clear()
        if not isinstance(statement, ir.Load | ir.Store):
            continue
        buffer, index = statement.buffer, statement.index
        value = statement.result if isinstance(statement, ir.Load) else statement.value
        kind = "load" if isinstance(statement, ir.Load) else (index.terms, value.width)
        if epochs.get(buffer, (None,))[0] != kind:
            epochs[buffer] = kind, place
        is_aligned = all(factor % RUN == 0 for _, factor in index.terms)
        is_narrow = value.width == 1 and value.dtype.itemsize in (2, 4)
        if is_aligned and is_narrow and buffer.space in spaces:
            first, lane = divmod(index.constant, RUN)
            found[buffer, epochs[buffer], index.terms, first][lane] = place
    return ([own[lane] for lane in range(RUN)] for own in found.values() if len(own) == RUN)

"""Writes straight into an array where a program takes a row out, updates it and puts it back.

So `cache[layer, position] = new` costs what it writes, also as a scan over the layers' caches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ferrule import dims
from ferrule.control.scan import Scan
from ferrule.control.sizes import WithSize
from ferrule.dims import Shape, Size
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks, merge, prune, separate
from ferrule.ops.base import Operation
from ferrule.ops.dynamic_slicing import DynamicUpdateSlice
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.pointwise import add
from ferrule.ops.shape import Reshape, Transpose, broadcast, inverse, iota, reshape, size_value
from ferrule.ops.slicing import Slice, UpdateSlice
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build, build_open, inline, producer
from ferrule.trace.scopes import OpenSize
from ferrule.transforms.simplify import simplify
from ferrule_lowering import cost
from ferrule_lowering.index_maps import AffineView
from ferrule_lowering.optimize.accesses import WRITES, parts_of, updates
from ferrule_lowering.optimize.integers import Integers
from ferrule_lowering.rules import on, run_pass
from ferrule_lowering.schedule.scopes import sink_into_scopes
from ferrule_lowering.size_marks import flattened

#: In elements. Copying a smaller row costs next to nothing.
_SMALLEST_ROW = 2**13
#: The least ratio of an array's size to the size of what is written to it.
_SMALLEST_GAIN = 4


def update_rows_in_place(program: Program) -> Program:
    scatters = (each.operands for each in program.walk() if isinstance(each.primitive, Scatter))
    if any(_writes_little(x, [new]) for x, new, *_ in scatters):
        program = prune(run_pass(program, _scatter_without_transposes))
        # The first transpose may stand outside the scope that holds its scatter.
        program = simplify(run_pass(sink_into_scopes(program), _scatter_without_transposes))
    program = _simplified(program, run_pass(program, _carry_updated_stacks))
    return _simplified(program, _with_direct_writes(Integers(program)))


def _simplified(before: Program, after: Program) -> Program:
    return before if after is before else simplify(after)


def _writes_little(x: Var, written: Sequence[Var]) -> bool:
    return cost.elements(x) >= max(_SMALLEST_ROW, _SMALLEST_GAIN * sum(map(cost.elements, written)))


@on(Transpose)
def _scatter_without_transposes(back: Transpose, y: Var) -> Var | None:
    """Drops the two whole-array transposes around the scatter that `x[:, i] = new` traces to."""
    match producer(y):
        case (Scatter() as scatter, [moved, new, *indices], _, _) if _writes_little(y, [new]):
            source, order = producer(moved), inverse(back.permutation)
        case _:
            return None
    indexed, others = order[: len(indices)], order[len(indices) :]
    if not source or source.primitive != Transpose(order) or sorted(others) != list(others):
        return None
    rank, skipped = indices[0].ndim, [axis for axis in others if axis < max(indexed)]
    grid = new.shape[: rank + len(skipped)]
    places = {a: broadcast(i, grid, range(rank)) for a, i in zip(indexed, indices, strict=True)}
    places |= {axis: iota(grid, rank + n) for n, axis in enumerate(skipped)}
    return scatter(source.operands[0], new, *map(places.__getitem__, sorted(places)))


@on(Scan)
def _carry_updated_stacks(scan: Scan, *operands: Var) -> list[Var] | None:
    """Turns a scanned input into a carry if the step returns its row with only parts replaced."""
    flat, places = flattened(scan.body), dict[int, int]()
    rows = scan.groups(flat.inputs)[1]
    for position, y in enumerate(flat.outputs[scan.carries :]):
        x, links = _plain_updates(flat, y)
        if x in rows and links and _writes_little(x, [each.operands[1] for each in links]):
            places.setdefault(rows.index(x), position)
    if not (places and scan.carries):  # a scan without carries may run its steps in parallel
        return None
    carries, stacks, shared = scan.groups(operands)
    is_carried = [n in places for n in range(scan.stacks)]
    kept, carried = separate(stacks, is_carried)
    order = [places[n] for n in sorted(places)]
    is_updated = [n in order for n in range(len(flat.outputs) - scan.carries)]

    def step(state: list[Var], given: list[Var]) -> tuple[list[Var], list[Var]]:
        own, wholes, (count,) = chunks(state, scan.carries, len(carried))
        inputs = merge(given, [Gather()(x, count) for x in wholes], is_carried)
        after, outputs = chunks(inline(scan.body, own + inputs + shared), scan.carries)
        after += (Scatter("set")(x, outputs[n], count) for x, n in zip(wholes, order, strict=True))
        return [*after, add(count, -1 if scan.reverse else 1)], separate(outputs, is_updated)[0]

    first = size_value(scan.length - 1 if scan.reverse else 0)
    final, results = scan.loop(step, [*carries, *carried, first], kept)
    by_position = dict(zip(order, final[scan.carries :], strict=False))
    return final[: scan.carries] + merge(
        results, map(by_position.__getitem__, sorted(order)), is_updated
    )


def _plain_updates(flat: Program, y: Var) -> tuple[Var, list[Equation]]:
    """Returns the array that `y` started as, and its updates, or [] if any is a loop or branch."""
    x, links = updates(flat, y)
    writes = [equation for equation, _, _ in links]
    return x, writes if all(isinstance(each.primitive, WRITES) for each in writes) else []


class _Nest(NamedTuple):
    #: Takes the row out of the whole array.
    read: Equation
    updates: list[Equation]
    #: Writes the row back.
    write: Equation
    #: The number of leading axes that index the row.
    rank: int


def _nests(integers: Integers) -> Iterator[_Nest]:
    """Yields each read, update and write-back of a row. The program must have flattened scopes."""
    flat, sources = integers.program, integers.sources

    def reshaped(x: Var) -> Var:
        source = sources.get(x)
        return source.operands[0] if source and isinstance(source.primitive, Reshape) else x

    for write in filter(_puts_large_part, flat.equations):
        whole, last, *indices = write.operands
        row, links = _plain_updates(flat, last if indices else reshaped(last))
        rank, read = whole.ndim - row.ndim, sources.get(row if indices else reshaped(row))
        if not (links and read and rank > 0 and dims.same(row.shape, whole.shape[rank:])):
            continue
        if isinstance(write.primitive, UpdateSlice):
            block = *[1] * rank, *row.shape
            is_pair = read.primitive == Slice(write.primitive.starts, block, (1,) * whole.ndim)
            is_pair &= dims.same(last.shape, block)
        else:  # a scatter drops an index that a gather would clamp
            is_pair = isinstance(read.primitive, Gather) and all(parts_of(write, integers)[:rank])
            is_pair &= write.primitive == Scatter("set")
        nest = _Nest(read, links, write, rank)
        if is_pair and read.operands == (whole, *indices) and _is_read_in_time(flat, nest):
            yield nest


def _puts_large_part(equation: Equation) -> bool:
    primitive, operands, _, _ = equation
    is_write = isinstance(primitive, Scatter | UpdateSlice) and not any(
        x.ndim for x in operands[2:]
    )
    return is_write and cost.elements(operands[1]) >= _SMALLEST_ROW


def _is_read_in_time(flat: Program, nest: _Nest) -> bool:
    """Whether no value is read after it is overwritten, which would force a whole-array copy."""
    first, (result,) = nest.updates[0], nest.write.results
    #: The values that each equation would overwrite, and all views of those.
    overwritten = {id(each): {each.operands[0]} for each in nest.updates}
    overwritten[id(first)].add(nest.write.operands[0])
    for each in flat.equations:
        if isinstance(each.primitive, WRITES) and each.operands[0] is result:
            overwritten[id(each)] = {nest.updates[-1].results[0]}
    stale: set[Var] = set()
    for each in flat.equations:
        if each is not nest.write and not stale.isdisjoint(each.operands):
            return False
        if isinstance(each.primitive, AffineView | Reshape):
            for values in overwritten.values():
                values.update(each.results * (each.operands[0] in values))
        stale |= overwritten.get(id(each), set())
    return stale.isdisjoint(flat.outputs)


class _Row(NamedTuple):
    whole: Var
    #: The row's indices as values, and also as sizes, since a slice that starts at a size is a
    # view.
    place: Sequence[Var]
    starts: Sequence[Size]

    def view(self) -> Var:
        shape = self.whole.shape[len(self.starts) :]
        block = *[1] * len(self.starts), *shape
        cut = Slice((*self.starts, *[0] * len(shape)), block, (1,) * len(block))
        return reshape(cut(self.whole), shape)

    def written(self, write: WRITES, new: Var, *inner: Var) -> "_Row":
        outer = self.place or list(map(size_value, self.starts))
        if isinstance(write, Scatter):
            indices = (broadcast(x, inner[0].shape) for x in outer)
            return self._replace(whole=write(self.whole, new, *indices, *inner))
        starts = map(size_value, write.starts) if isinstance(write, UpdateSlice) else inner
        block = reshape(new, (*[1] * len(outer), *new.shape))
        return self._replace(whole=DynamicUpdateSlice()(self.whole, block, *outer, *starts))


@dataclass(frozen=True)
class _Mention(Operation):
    """An identity that uses `sizes`, to keep their scopes open for all the readers of a row.

    A scope ends at the last use of its size.
    """

    sizes: Shape

    def infer(self, x: Spec) -> Spec:
        return x


@on(_Mention)
def _drop_mention(primitive: _Mention, x: Var) -> Var:
    return x


def _with_direct_writes(integers: Integers) -> Program:
    program = integers.program
    if not any(map(_puts_large_part, program.walk())):
        return program
    nests = list(_nests(replace(integers, program=flattened(program))))
    roles = {
        each.results: (number, each)
        for number, nest in enumerate(nests)
        for each in (nest.read, *nest.updates, nest.write)
    }
    rows: dict[int, _Row] = {}
    #: Maps each view of a row to the number of its nest.
    views: dict[Var, int] = {}

    def as_size(index: Var, length: Size) -> Size:
        size = dims.run_time_size(f"row{next(integers.numbers)}", 0, dims.bounds(length)[1] - 1)
        bind(OpenSize(WithSize(Program((), (), ()), size)), index)
        return size

    def view_of(number: int) -> Var:
        views[view := rows[number].view()] = number
        return view

    def through(scope: WithSize, size: Var, *operands: Var) -> list[Var]:
        """Rewrites a scope to also return the whole arrays, and slices their rows outside it."""
        before, changed, given = dict(rows), list[int](), list[int | None]()

        def body() -> list[Var]:
            outputs = inline(scope.body, operands, rule)
            changed.extend(n for n, row in rows.items() if row is not before.get(n))
            given.extend(map(views.get, outputs))
            return outputs + [rows[n].whole for n in changed]

        inner, captured = build_open(body, [])
        results, wholes = chunks(bind(replace(scope, body=inner), size, *captured), len(given))
        rows.update((n, rows[n]._replace(whole=x)) for n, x in zip(changed, wholes, strict=True))
        return [y if n is None else view_of(n) for y, n in zip(results, given, strict=True)]

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if nests and isinstance(primitive, WithSize):
            return through(primitive, *operands)
        if primitive.programs:
            inner = primitive.map_programs(
                lambda each: _with_direct_writes(integers.inside(equation, each))
            )
            return bind(inner, *operands)
        if equation.results not in roles:
            return None
        number, step = roles[equation.results]
        if step is nests[number].write:
            whole, place, starts = rows.pop(number)
            return [_Mention(tuple(starts))(whole) if place else whole]
        if isinstance(primitive, WRITES):
            rows[number] = rows[number].written(primitive, *operands[1:])
        elif isinstance(primitive, Slice):
            rows[number] = _Row(operands[0], (), primitive.starts[: nests[number].rank])
            return None
        else:
            whole, *place = operands
            rows[number] = _Row(whole, place, list(map(as_size, place, whole.shape)))
        return [view_of(number)]

    direct = build(lambda *inputs: inline(program, inputs, rule), program.input_specs)
    return prune(run_pass(direct, _drop_mention))

"""The C of each operation that a plan leaves to the host."""

import hashlib
from collections.abc import Sequence

from ferrule import dims
from ferrule.control.foreign import CKernel, CustomCall
from ferrule.control.recompute import Replay
from ferrule.control.scan import Scan
from ferrule.control.switch import Switch
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Constant, Primitive, Program
from ferrule.ir.dataflow import chunks
from ferrule.ops.shape import Broadcast, DimensionSize
from ferrule_lowering.c.memory import Buffer
from ferrule_lowering.c.syntax import comment
from ferrule_lowering.c.writer import ALIASES, Step, Writer, bytes_of, write
from ferrule_lowering.iree.host_values import LARGEST_SIZE
from ferrule_lowering.iree.versions import Versions
from ferrule_lowering.kernels.dispatch import Dispatch
from ferrule_lowering.kernels.loop import LoopKernel
from ferrule_lowering.size_marks import SizeMark
from ferrule_lowering.stablehlo.write.syntax import joined

#: The most operations that the comment on a kernel call names.
_MOST_NAMED = 8


def constant_name(constant: Constant) -> str:
    return f"constant_{constant.digest[:16]}"


def _results(writer: Writer, step: Step) -> list[Buffer]:
    return list(map(writer.new, step.equation.results, step.wanted))


@write.register(ALIASES)
def _alias(primitive: Primitive, writer: Writer, step: Step) -> Sequence[Buffer]:
    return step.operands


@write.register
def _constant(constant: Constant, writer: Writer, step: Step) -> list[Buffer]:
    writer.unit.constants[constant.digest] = constant
    return [Buffer(constant_name(constant))]


@write.register
def _fill(primitive: Broadcast, writer: Writer, step: Step) -> list[Buffer]:
    (x,), (y,), (target,) = step.equation.operands, step.equation.results, _results(writer, step)
    assert not x.ndim
    sizes = f"{x.dtype.itemsize}, {writer.size(y.spec.size)}"
    writer.line(f"ferrule_fill({target.text}, {step.operands[0].text}, {sizes});")
    return [target]


@write.register
def _dimension_size(primitive: DimensionSize, writer: Writer, step: Step) -> list[Buffer]:
    (target,) = _results(writer, step)
    writer.line(f"ferrule_copy({target.text}, &(int64_t){{{writer.size(primitive.size)}}}, 8);")
    return [target]


@write.register
def _kernel(kernel: Dispatch, writer: Writer, step: Step) -> list[Buffer]:
    unit, (_, operands, results, _), ties = writer.unit, step.equation, kernel.ties
    if (key := (kernel, *(x.spec for x in operands))) not in unit.launches:
        launch = kernel.launch(*(x.spec for x in operands))
        unit.launches[key] = launch, unit.executable.add(launch.kernel)
    launch, symbol = unit.launches[key]
    arrays, found = list(step.operands), list[Buffer]()
    for n, y in enumerate(results):
        if n in ties:
            arrays[ties[n]] = writer.updatable(step, ties[n], n)
        found += writer.hold([arrays[ties[n]] if n in ties else writer.new(y, step.wanted[n])])
    marks = writer.hold([writer.allocate(4 * launch.groups)] if launch.claims else [])
    scratch = writer.hold(
        [writer.allocate(launch.scratch_bytes)] if launch.kernel.has_scratch else []
    )
    for each in marks:
        writer.line(f"memset({each.text}, 0, {writer.size(4 * launch.groups)});")
    arrays += [*marks, *(y for n, y in enumerate(found) if n not in ties), *scratch]
    sizes = [_index(writer, kernel, size) for size in launch.sizes]
    given = [f"FERRULE_SIZES({joined(sizes)})"] * bool(sizes) + [x.text for x in arrays]
    if contents := kernel.contents:
        names = dict.fromkeys(x.primitive.name for x in contents.walk() if not x.primitive.is_free)
        writer.line(comment(joined([*names][:_MOST_NAMED]) or kernel.name))
    writer.line(
        f"FERRULE_RUN({unit.prefix}_{symbol}, {writer.size(launch.groups)}, {joined(given)});"
    )
    with writer.pinned(found):
        writer.release([*found, *marks, *scratch])
    return found


def _index(writer: Writer, kernel: Dispatch, size: Size) -> str:
    """Returns the C for an index parameter. A `While` is called once, so it has no step limit."""
    is_while = isinstance(kernel, LoopKernel) and isinstance(kernel.loop, While)
    return "INT64_MAX" if is_while and dims.same(size, LARGEST_SIZE) else writer.size(size)


@write.register
def _foreign(call: CustomCall, writer: Writer, step: Step) -> list[Buffer]:
    kernel = call.kernel
    assert isinstance(kernel, CKernel)
    digest = hashlib.sha256(kernel.source.encode()).hexdigest()[:12]
    writer.unit.foreign[name := f"foreign_{digest}_{kernel.name}"] = kernel
    results, arrays = _results(writer, step), (*step.equation.operands, *step.equation.results)
    given = [f"(void *)({x.text})" for x in (*step.operands, *results)]
    sizes = [writer.size(size) for x in arrays for size in x.shape]
    types = joined(["void *"] * len(given) + ["size_t"] * len(sizes)) or "void"
    writer.line(f"((void (*)({types})){name})({joined(given + sizes)});")
    return results


@write.register
def _size_mark(mark: SizeMark, writer: Writer, step: Step) -> list[Buffer]:
    """Binds a size. The end of its scope unbinds nothing, as an array may still have the size."""
    for value in step.operands:
        writer.bind_size(str(mark.size), f"ferrule_int64({value.text})")
    return []


@write.register
def _replay(replay: Replay, writer: Writer, step: Step) -> list[Buffer]:
    outer, (count, *operands) = writer.sizes, step.operands
    writer.bind_size(replay.binds, f"ferrule_int64({count.text})")
    results = writer.program(replay.body, operands, step.wanted)
    writer.sizes = outer
    with writer.pinned(results):
        writer.release(results)
    return results


def _branch(
    writer: Writer, body: Program, operands: Sequence[Buffer], results: Sequence[Buffer]
) -> None:
    with writer.pinned(results):
        writer.assign(results, writer.program(body, operands, results), body.outputs)


@write.register
def _switch(switch: Switch, writer: Writer, step: Step) -> list[Buffer]:
    (number, *operands), results = step.operands, _results(writer, step)
    writer.line(
        f"const int32_t {(chosen := writer.names.new('branch'))} = ferrule_int32({number.text});"
    )
    tests = [f"if ({chosen} == {n})" for n in range(len(switch.branches) - 1)]
    for n, (test, body) in enumerate(zip([*tests, ""], switch.branches, strict=True)):
        with writer.block(f"{'else ' * (n > 0)}{test}".strip()):
            _branch(writer, body, operands, results)
    return results


@write.register
def _versions(versions: Versions, writer: Writer, step: Step) -> list[Buffer]:
    results, size = _results(writer, step), writer.size(versions.size)
    most = int(dims.bounds(versions.short)[1])
    with writer.block(f"if ({size} <= {most})"):
        writer.bind_size(versions.binds, size)
        if dims.symbols([versions.size]).keys() <= writer.given.keys():
            writer.limits = {**writer.limits, versions.binds: dims.minimum(versions.size, most)}
        _branch(writer, versions.special, step.operands, results)
    with writer.block("else"):
        _branch(writer, versions.general, step.operands, results)
    return results


@write.register
def _loop(loop: Scan | While, writer: Writer, step: Step) -> list[Buffer]:
    body, count, stacked = loop.body, loop.carries, step.equation.results[loop.carries :]
    carries = [writer.updatable(step, n, n) for n in range(count)]
    stacks, (_, read, shared) = (
        [*map(writer.new, stacked, step.wanted[count:])],
        loop.groups(step.operands),
    )
    # The body must be the only holder of a carry, so that it can update the carry in place.
    taken = [x for x, own in zip(carries, step.operands, strict=False) if x is own]
    index = writer.names.new("step")
    if isinstance(loop, While):
        opening = f"while (ferrule_bool({carries[0].text}))"
    elif loop.reverse:
        opening = f"for (int64_t {index} = {writer.size(loop.length)}; {index}-- > 0;)"
    else:
        opening = f"for (int64_t {index} = 0; {index} < {writer.size(loop.length)}; {index}++)"

    def row(stack: Buffer, size: Size, is_writable: bool) -> Buffer:
        return Buffer(f"ferrule_row({stack.text}, {index}, {writer.size(size)})", is_writable)

    with writer.pinned([*carries, *stacks]), writer.block(opening):
        writer.release(taken)
        start, unbounded = len(writer.lines), writer.unbounded
        inputs = zip(read, loop.groups(body.inputs)[1], strict=True)
        rows = [row(stack, bytes_of(x), False) for stack, x in inputs]
        after, outputs = chunks(body.outputs, count)
        written = [row(stack, bytes_of(y), True) for stack, y in zip(stacks, outputs, strict=True)]
        kept = [x if x.is_state else None for x in carries]
        values = writer.program(body, [*carries, *rows, *shared], [*kept, *written])
        writer.assign([*carries, *written], values, [*after, *outputs])
        if writer.unbounded > unbounded:
            writer.line(f"const size_t {(mark := writer.names.new('used'))} = model->used;")
            writer.lines.insert(start, writer.lines.pop())
            writer.line(f"model->used = {mark};")
        writer.hold(taken)
    return carries + stacks

"""Prints a kernel. `i3` is an index variable, `v4` a register and `b5` a buffer."""

from collections.abc import Iterator

from ferrule import dtypes
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.ir import Register
from ferrule_lowering.stablehlo.write.syntax import joined


def show(kernel: ir.Kernel) -> str:
    indices = joined(f"i{each}" for each in kernel.indices)
    lines = [
        f"kernel {kernel.name}({indices}) on {_index(kernel.groups)} x {kernel.threads} threads:"
    ]
    for number, space, dtype, size, _ in kernel.buffers:
        lines.append(f"  {space} b{number}: {dtypes.SHORT_NAMES[dtype]}[{_index(size)}]")
    lines += _block(kernel.body)
    for each in kernel.functions:
        lines.append(f"function {each.name}({joined(map(_typed, each.parameters))}):")
        lines += [*_block(each.body), f"  return {_names(each.result)}"]
    return "\n".join(lines)


def show_statement(statement: ir.Statement) -> str:
    """Returns the first line of a statement, without its nested blocks."""
    return next(_lines(statement))


def _index(extent: Extent) -> str:
    index, names = Index.of(extent).at_lane(0), {ir.GROUP: "group", ir.THREAD: "thread"}
    terms = [
        f"{n}*" * (n != 1) + "*".join(names.get(each, f"i{each}") for each in monomial)
        for monomial, n in index.terms
    ]
    constant = [str(index.constant)] * bool(index.constant or not terms)
    return " + ".join(terms + constant).replace("+ -", "- ")


def _place(buffer: ir.Buffer, index: Index, count: Index | None) -> str:
    return f"b{buffer.number}[{_index(index)}{f', {_index(count)} lanes' if count else ''}]"


def _names(*registers: Register) -> str:
    return joined(f"v{x.number}" for x in registers)


def _typed(x: Register) -> str:
    return f"v{x.number}: {dtypes.SHORT_NAMES[x.dtype]}" + f"x{x.width}" * (x.width > 1)


def _block(block: ir.Block) -> Iterator[str]:
    return (f"  {line}" for statement in block for line in _lines(statement))


def _lines(statement: ir.Statement) -> Iterator[str]:
    match statement:
        case ir.For(variable, start, stop, step, body, initial, carries, yielded, results):
            starts = joined(map("{} = {}".format, map(_typed, carries), map(_names, initial)))
            limits = f"range({_index(start)}, {_index(stop)}, {step})"
            yield f"for i{variable} in {limits}{f' with {starts}' * bool(carries)}:"
            yield from _block(body)
            if carries:
                yield f"  {_names(*carries)} = {_names(*yielded)}"
                yield f"{joined(map(_typed, results))} = {_names(*carries)}"
        case ir.While(variable, test, condition, body):
            yield f"for i{variable} in count():"
            yield from _block(test)
            yield f"  if not {_names(condition)}: break"
            yield from _block(body)
        case ir.If(condition, body):
            yield f"if {_names(condition)}:"
            yield from _block(body)
        case ir.Claim(variable, taken, body):
            yield f"with claim(b{taken.number}) as i{variable}:"
            yield from _block(body)
        case ir.Store(buffer, index, value, count):
            yield f"{_place(buffer, index, count)} = {_names(value)}"
        case ir.Prefetch(buffer, index, purpose):
            yield f"prefetch b{buffer.number}[{_index(index)}] to {purpose}"
        case ir.Parallel(body):
            yield "in parallel:"
            yield from _block(body)
        case ir.Barrier():
            yield "barrier"
        case ir.IndexArithmetic(variable, operation, left, right):
            yield f"i{variable} = {operation}({_index(left)}, {_index(right)})"
        case ir.Define(variable, index):
            yield f"i{variable} = {_index(index)}"
        case ir.ToIndex(variable, value):
            yield f"i{variable} = {_names(value)}"
        case _:
            yield f"{_typed(statement.result)} = {_value(statement)}"


def _value(statement: ir.Statement) -> str:
    match statement:
        case ir.Constant(_, value, is_opaque):
            return f"opaque({value})" if is_opaque else str(value)
        case ir.Compute(_, primitive, operands):
            return f"{primitive.name}({_names(*operands)})"
        case ir.Call(_, function, operands):
            return f"{function.name}({_names(*operands)})"
        case ir.MultiplyAdd(_, operands):
            return f"multiply_add({_names(*operands)})"
        case ir.WordProducts(_, operands):
            return f"word_products({_names(*operands)})"
        case ir.TensorProduct(_, operands):
            return f"tensor_product({_names(*operands)})"
        case ir.Exchange(_, value, distance):
            return f"exchange({_names(value)}, {distance})"
        case ir.Pack(_, operands):
            return f"pack({_names(*operands)})"
        case ir.Shuffle(_, operands, lanes):
            return f"shuffle({_names(*operands)}, [{joined(lanes)}])"
        case ir.IndexTest(_, relation, left, right):
            return f"{relation}({_index(left)}, {_index(right)})"
        case ir.FromIndex(_, index):
            return _index(index)
        case ir.Load(_, buffer, index, count):
            return _place(buffer, index, count)
        case ir.FirstLanes(_, count):
            return f"first_lanes({_index(count)})"
    assert isinstance(statement, ir.HostFlag)
    return f"host_flag({_index(statement.address)})"

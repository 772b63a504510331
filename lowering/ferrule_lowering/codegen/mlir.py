"""Renders the statements of a kernel as MLIR. It makes no choices."""

import itertools
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import singledispatch

from ferrule import dtypes
from ferrule.ops.pointwise import Bitcast, Convert, Select
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.ir import Buffer, Register
from ferrule_lowering.codegen.rounding import Rounded
from ferrule_lowering.decompose.tables import Decode
from ferrule_lowering.iree.signless import signless, signless_type
from ferrule_lowering.spellings import arithmetic_name
from ferrule_lowering.stablehlo.write.syntax import joined, number
from ferrule_lowering.target import Machine

#: Stands for the kernel's symbol in the names of its functions, as all kernels are linked into one.
OWN_SYMBOL = "@_"
_ON_INDICES = {
    **{"divide": "divui", "remainder": "remui", "floor_divide": "floordivsi"},
    **{"minimum": "minsi", "maximum": "maxsi", "within": "cmpi ult,", "equal": "cmpi eq,"},
}


def type_of(x: Register) -> str:
    element = signless_type(x.dtype)
    return element if x.width == 1 else f"vector<{x.width}x{element}>"


def _conversion(source: dtypes.DType, target: dtypes.DType) -> str:
    grows = target.itemsize > source.itemsize or source == dtypes.BOOL
    if dtypes.is_float(source) and dtypes.is_float(target):
        return "extf" if grows else "truncf"
    if dtypes.is_float(source):
        return "fptosi" if target.kind == "i" else "fptoui"
    if dtypes.is_float(target):
        return "sitofp" if source.kind == "i" else "uitofp"
    return ("extsi" if source.kind == "i" else "extui") if grows else "trunci"


class Renderer:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        #: What any block may use, and the blocks.
        self.entry: list[str] = []
        self.lines: list[str] = []
        self._at_entry: dict[str, str] = {}
        self._temporaries = (f"%t{n}" for n in itertools.count())
        #: MLIR's integers have no sign, so a change of sign is only another name.
        self.aliases: dict[int, str] = {}
        #: The temporaries that the open blocks hold, by their text.
        self._visible: ChainMap[str, str] = ChainMap()

    def declare(self, kernel: ir.Kernel) -> None:
        self.entry.append(f"%v{ir.GROUP} = stream.dispatch.workgroup.id[0] : index")
        thread = "gpu.thread_id x" if kernel.threads > 1 else "arith.constant 0 : index"
        self.entry.append(f"%v{ir.THREAD} = {thread}")
        self.memories = {each: self._declare(each) for each in kernel.buffers}

    def _declare(self, buffer: Buffer) -> tuple[str, str]:
        """Its name and its type."""
        name, kind = f"%v{buffer.number}", f"{buffer.size}x{signless_type(buffer.dtype)}"
        subspan = f"[{self.index(0)}] : !stream.binding -> memref"
        if buffer.space == "scratch":
            kind, whole = f"?x{signless_type(buffer.dtype)}", self.index(ir.MOST_ELEMENTS)
            name = self.once(f"stream.binding.subspan %scratch{subspan}<{kind}>{{{whole}}}")
            return name, f"memref<{kind}>"
        if buffer.space == "workgroup":
            kind += ", #gpu.address_space<workgroup>"
            text = f"memref.alloc() alignment = 16 : memref<{kind}>"
        elif buffer.space == "stack":
            kind += ", #spirv.storage_class<Function>" * (self.machine.is_spirv)
            text = f"memref.alloca() alignment = {ir.ALIGNMENT} : memref<{kind}>"
        else:
            text = f"stream.binding.subspan %binding{buffer.number}{subspan}<{kind}>"
        self.entry.append(f"{name} = {text}")
        return name, f"memref<{kind}>"

    def once(self, text: str) -> str:
        if text not in self._at_entry:
            self._at_entry[text] = name = next(self._temporaries)
            self.entry.append(f"{name} = {text}")
        return self._at_entry[text]

    def line(self, text: str) -> None:
        self.lines.append("  " * (len(self._visible.maps) - 1) + text)

    def temporary(self, text: str) -> str:
        """Most of a kernel's text is arithmetic on indices, so equal steps are written once."""
        if (name := self._visible.get(text)) is None:
            name = self._visible[text] = next(self._temporaries)
            self.line(f"{name} = {text}")
        return name

    def define(self, result: Register | int, text: str) -> None:
        self.line(f"%v{result if isinstance(result, int) else result.number} = {text}")

    def names(self, *registers: Register) -> str:
        return joined(self.aliases.get(x.number) or f"%v{x.number}" for x in registers)

    def index(self, index: Extent) -> str:
        index, total = Index.of(index).at_lane(0), None
        for (first, *others), scale in index.terms:
            term = f"%v{first}"
            for factor in [*(f"%v{each}" for each in others), *[self.index(scale)] * (scale != 1)]:
                term = self.temporary(f"arith.muli {term}, {factor} : index")
            total = self.temporary(f"arith.addi {total}, {term} : index") if total else term
        if total and not index.constant:
            return total
        constant = self.once(f"arith.constant {index.constant} : index")
        return self.temporary(f"arith.addi {total}, {constant} : index") if total else constant

    def place(self, buffer: Buffer, index: Index) -> tuple[str, str]:
        name, kind = self.memories[buffer]
        return f"{name}[{self.index(index + buffer.start)}]", kind

    def mask(self, count: Index, width: int) -> str:
        """Compares 32-bit lanes, as no count is larger than a vector."""
        kind, limit = f"vector<{width}xi32>", self.index(count)
        lanes = self.once(f"arith.constant dense<[{joined(range(width))}]> : {kind}")
        limit = self.temporary(f"arith.index_cast {limit} : index to i32")
        limits = self.temporary(f"vector.broadcast {limit} : i32 to {kind}")
        return f"arith.cmpi slt, {lanes}, {limits} : {kind}"

    @contextmanager
    def indented(self, opening: str, closing: str = "}") -> Iterator[None]:
        self.line(opening)
        self._visible = self._visible.new_child()
        yield
        self._visible = self._visible.parents
        self.line(closing)

    def block(self, block: ir.Block) -> None:
        for statement in block:
            _render(statement, self)


@singledispatch
def _render(statement: ir.Statement, out: Renderer) -> None:
    raise NotImplementedError(statement)


@_render.register
def _constant(statement: ir.Constant, out: Renderer) -> None:
    result = statement.result
    text = number(statement.value.view(signless(result.dtype)))
    if result.width > 1 or result.dtype != dtypes.BOOL:
        text = f"{f'dense<{text}>' if result.width > 1 else text} : {type_of(result)}"
    out.define(result, f"arith.constant {text}")


@_render.register
def _compute(statement: ir.Compute, out: Renderer) -> None:
    result, primitive, operands = statement.result, statement.primitive, statement.operands
    names, x = out.names(*operands), operands[-1]
    if isinstance(primitive, Select):
        out.define(result, f"arith.select {names} : {type_of(operands[0])}, {type_of(x)}")
    elif isinstance(primitive, Rounded):
        types = f"({type_of(x)}) -> {type_of(x)}"
        out.define(result, f'llvm.call_intrinsic "llvm.arithmetic.fence"({names}) : {types}')
    elif isinstance(primitive, Decode):
        kind = type_of(result)
        table = out.once(f"arith.constant dense<[{joined(map(number, primitive.table))}]> : {kind}")
        call = f'llvm.call_intrinsic "llvm.x86.avx512.permvar.sf.512"({table}, {names})'
        out.define(result, f"{call} : ({kind}, {type_of(x)}) -> {kind}")
    elif not isinstance(primitive, Bitcast | Convert):
        out.define(result, f"{arithmetic_name(primitive.name, x.dtype)} {names} : {type_of(x)}")
    elif type_of(x) == type_of(result):
        out.aliases[result.number] = names
    else:
        name = "bitcast" if isinstance(primitive, Bitcast) else _conversion(x.dtype, result.dtype)
        out.define(result, f"arith.{name} {names} : {type_of(x)} to {type_of(result)}")


@_render.register
def _call(call: ir.Call, out: Renderer) -> None:
    types = f"({joined(map(type_of, call.operands))}) -> {type_of(call.result)}"
    callee = f"{OWN_SYMBOL}{call.function.name}"
    out.define(call.result, f"func.call {callee}({out.names(*call.operands)}) : {types}")


@_render.register
def _multiply_add(statement: ir.MultiplyAdd, out: Renderer) -> None:
    name = "vector.fma" if (result := statement.result).width > 1 else "math.fma"
    out.define(result, f"{name} {out.names(*statement.operands)} : {type_of(result)}")


@_render.register
def _word_products(statement: ir.WordProducts, out: Renderer) -> None:
    (x, y, z), name = statement.operands, "avx512.vpdpbusd"
    factors, kind = [out.names(x), out.names(y)], type_of(x)
    if dtypes.is_float(z.dtype):
        name, kind = "avx512bf16.dpbf16ps", f"vector<{x.width}xbf16>"
        factors = [out.temporary(f"arith.bitcast {v} : {type_of(x)} to {kind}") for v in factors]
    call = f'llvm.call_intrinsic "llvm.x86.{name}.512"({joined([out.names(z), *factors])})'
    out.define(statement.result, f"{call} : ({type_of(z)}, {kind}, {kind}) -> {type_of(z)}")


@_render.register
def _pack(statement: ir.Pack, out: Renderer) -> None:
    result, (x, *others) = statement.result, statement.operands
    if others:
        out.define(result, f"vector.from_elements {out.names(x, *others)} : {type_of(result)}")
    else:
        out.define(result, f"vector.broadcast {out.names(x)} : {type_of(x)} to {type_of(result)}")


@_render.register
def _shuffle(statement: ir.Shuffle, out: Renderer) -> None:
    result, lanes = statement.result, joined(statement.lanes)
    x, y = statement.operands[0], statement.operands[-1]
    if result.width == 1:
        text = f"vector.extract {out.names(x)}[{lanes}] : {type_of(result)} from {type_of(x)}"
    else:
        text = f"vector.shuffle {out.names(x, y)} [{lanes}] : {type_of(x)}, {type_of(y)}"
    out.define(result, text)


@_render.register
def _define(statement: ir.Define, out: Renderer) -> None:
    out.define(
        statement.variable, f"arith.addi {out.index(statement.index)}, {out.index(0)} : index"
    )


@_render.register
def _index_arithmetic(statement: ir.IndexArithmetic, out: Renderer) -> None:
    left, right = out.index(statement.left), out.index(statement.right)
    if statement.operation == "modulo":
        quotient = out.temporary(f"arith.floordivsi {left}, {right} : index")
        name, right = "subi", out.temporary(f"arith.muli {quotient}, {right} : index")
    else:
        name = _ON_INDICES[statement.operation]
    out.define(statement.variable, f"arith.{name} {left}, {right} : index")


@_render.register
def _index_test(statement: ir.IndexTest, out: Renderer) -> None:
    operands = joined(map(out.index, (statement.left, statement.right)))
    out.define(statement.result, f"arith.{_ON_INDICES[statement.relation]} {operands} : index")


@_render.register
def _to_index(statement: ir.ToIndex, out: Renderer) -> None:
    x = statement.value
    out.define(statement.variable, f"arith.index_cast {out.names(x)} : {type_of(x)} to index")


@_render.register
def _from_index(statement: ir.FromIndex, out: Renderer) -> None:
    out.define(statement.result, f"arith.index_cast {out.index(statement.index)} : index to i64")


@_render.register
def _load(statement: ir.Load, out: Renderer) -> None:
    result, (place, kind) = statement.result, out.place(statement.buffer, statement.index)
    if statement.count:
        mask = out.temporary(out.mask(statement.count, result.width))
        zero = number(result.dtype.type(0).view(signless(result.dtype)))
        zeros = out.once(f"arith.constant dense<{zero}> : {type_of(result)}")
        types = f"{kind}, vector<{result.width}xi1>, {type_of(result)} into {type_of(result)}"
        out.define(result, f"vector.maskedload {place}, {mask}, {zeros} : {types}")
    elif result.width > 1:
        out.define(result, f"vector.load {place} : {kind}, {type_of(result)}")
    else:
        out.define(result, f"memref.load {place} : {kind}")


@_render.register
def _store(statement: ir.Store, out: Renderer) -> None:
    value, (place, kind) = statement.value, out.place(statement.buffer, statement.index)
    if statement.count:
        mask = out.temporary(out.mask(statement.count, value.width))
        types = f"{kind}, vector<{value.width}xi1>, {type_of(value)}"
        out.line(f"vector.maskedstore {place}, {mask}, {out.names(value)} : {types}")
    elif value.width > 1:
        out.line(f"vector.store {out.names(value)}, {place} : {kind}, {type_of(value)}")
    else:
        out.line(f"memref.store {out.names(value)}, {place} : {kind}")


@_render.register
def _first_lanes(statement: ir.FirstLanes, out: Renderer) -> None:
    out.define(statement.result, out.mask(statement.count, statement.result.width))


@_render.register
def _prefetch(statement: ir.Prefetch, out: Renderer) -> None:
    place, kind = out.place(statement.buffer, statement.index)
    purpose, locality = ("read", 2) if statement.purpose == "later" else (statement.purpose, 3)
    out.line(f"memref.prefetch {place}, {purpose}, locality<{locality}>, data : {kind}")


@_render.register
def _host_flag(statement: ir.HostFlag, out: Renderer) -> None:
    address = out.temporary(f"arith.index_castui {out.index(statement.address)} : index to i64")
    pointer = out.temporary(f"llvm.inttoptr {address} : i64 to !llvm.ptr")
    is_set = out.temporary(f"arith.cmpi ne, {address}, {out.once('arith.constant 0 : i64')} : i64")
    otherwise = f"}} else {{ scf.yield {out.once('arith.constant 0 : i32')} : i32 }}"
    with out.indented(f"{out.names(statement.result)} = scf.if {is_set} -> i32 {{", otherwise):
        flag = out.temporary(f"llvm.load volatile {pointer} : !llvm.ptr -> i32")
        out.line(f"scf.yield {flag} : i32")


@_render.register
def _barrier(statement: ir.Barrier, out: Renderer) -> None:
    out.line("gpu.barrier")


@_render.register
def _for(loop: ir.For, out: Renderer) -> None:
    start, stop, step = map(out.index, (loop.start, loop.stop, Index(loop.step)))
    opening = f"scf.for %v{loop.variable} = {start} to {stop} step {step}"
    types = joined(map(type_of, loop.carries))
    if loop.carries:
        pairs = zip(map(out.names, loop.carries), map(out.names, loop.initial), strict=True)
        starts = joined(f"{carry} = {value}" for carry, value in pairs)
        opening = f"{out.names(*loop.results)} = {opening} iter_args({starts}) -> ({types})"
    with out.indented(f"{opening} {{"):
        out.block(loop.body)
        if loop.carries:
            out.line(f"scf.yield {out.names(*loop.yielded)} : {types}")


@_render.register
def _while(loop: ir.While, out: Renderer) -> None:
    count = f"%v{loop.variable}"
    opening = f"{count}_last = scf.while ({count} = {out.index(0)}) : (index) -> index {{"
    with out.indented(opening, "} do {"):
        out.block(loop.test)
        out.line(f"scf.condition({out.names(loop.condition)}) {count} : index")
    with out.indented(f"^bb0({count}: index):"):
        out.block(loop.body)
        out.line(f"scf.yield {out.index(Index.variable(loop.variable) + 1)} : index")


@_render.register
def _if(branch: ir.If, out: Renderer) -> None:
    with out.indented(f"scf.if {out.names(branch.condition)} {{"):
        out.block(branch.body)


@_render.register
def _claim(claim: ir.Claim, out: Renderer) -> None:
    def swap(value: int, number: str) -> str:
        name, kind = out.memories[claim.taken]
        mark = out.once(f"arith.constant {value} : i32")
        return f"memref.atomic_rmw assign {mark}, {name}[{number}] : (i32, {kind}) -> i32"

    own = f"%v{claim.variable}"
    opening = f"{own} = scf.while ({own}_try = {out.index(0)}) : (index) -> index {{"
    with out.indented(opening, "} do {"):
        is_taken = out.temporary(f"arith.trunci {out.temporary(swap(1, f'{own}_try'))} : i32 to i1")
        out.line(f"scf.condition({is_taken}) {own}_try : index")
    with out.indented(f"^bb0({own}_try: index):"):
        out.line(
            f"scf.yield {out.temporary(f'arith.addi {own}_try, {out.index(1)} : index')} : index"
        )
    out.block(claim.body)
    out.temporary(swap(0, own))

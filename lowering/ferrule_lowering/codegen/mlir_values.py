"""Renders arithmetic, loads and stores as MLIR. It makes no choices."""

import numpy as np

from ferrule import dtypes
from ferrule.ops.pointwise import Bitcast, Convert, Select
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.mlir import OWN_SYMBOL, Renderer, render, type_of
from ferrule_lowering.codegen.rounding import Rounded
from ferrule_lowering.decompose.tables import Decode
from ferrule_lowering.iree.signless import signless
from ferrule_lowering.spellings import arithmetic_name
from ferrule_lowering.stablehlo.write.syntax import joined, number

#: A Vulkan driver reassociates these operations unless they are marked `no_contraction`.
_IN_ORDER = {"add": "FAdd", "subtract": "FSub", "multiply": "FMul"}
_ON_INDICES = {
    **{"divide": "divui", "remainder": "remui", "floor_divide": "floordivsi"},
    **{"minimum": "minsi", "maximum": "maxsi", "within": "cmpi ult,", "equal": "cmpi eq,"},
}


def _conversion(source: dtypes.DType, target: dtypes.DType) -> str:
    grows = target.itemsize > source.itemsize or source == dtypes.BOOL
    if dtypes.is_float(source) and dtypes.is_float(target):
        return "extf" if grows else "truncf"
    if dtypes.is_float(source):
        return "fptosi" if target.kind == "i" else "fptoui"
    if dtypes.is_float(target):
        return "sitofp" if source.kind == "i" else "uitofp"
    return ("extsi" if source.kind == "i" else "extui") if grows else "trunci"


@render.register
def _constant(statement: ir.Constant, out: Renderer) -> None:
    result = statement.result
    if statement.is_opaque:
        out.aliases[result.number] = _opaque_zero(result, bool(np.signbit(statement.value)), out)
        return
    text = number(statement.value.view(signless(result.dtype)))
    if result.width > 1 or result.dtype != dtypes.BOOL:
        text = f"{f'dense<{text}>' if result.width > 1 else text} : {type_of(result)}"
    out.define(result, f"arith.constant {text}")


def _opaque_zero(result: ir.Register, is_negative: bool, out: Renderer) -> str:
    """A zero that a Vulkan driver cannot see, made from the second axis of the workgroup's id."""
    element = type_of(result)
    zero = out.once("gpu.block_id y")  # IREE folds its own operation for this
    if result.dtype.kind != "f":
        return out.once(f"arith.index_cast {zero} : index to {element}")
    zero = out.once(f"arith.index_cast {zero} : index to i32")
    zero = out.once(f"arith.sitofp {zero} : i32 to {element}")
    return out.once(f"arith.negf {zero} : {element}") if is_negative else zero


@render.register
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
    elif out.machine.is_spirv and dtypes.is_float(x.dtype) and primitive.name in _IN_ORDER:
        out.define(
            result,
            f"spirv.{_IN_ORDER[primitive.name]} {names} {{no_contraction}} : {type_of(x)}",
        )
    elif out.machine.is_spirv and primitive.name == "fmod" and x.dtype.kind == "i":
        # MLIR lowers `remsi` through absolute values, which is wrong for the minimum integer.
        quotient = out.temporary(f"arith.divsi {names} : {type_of(x)}")
        whole = out.temporary(f"arith.muli {quotient}, {out.names(x)} : {type_of(x)}")
        out.define(result, f"arith.subi {out.names(operands[0])}, {whole} : {type_of(x)}")
    elif not isinstance(primitive, Bitcast | Convert):
        out.define(result, f"{arithmetic_name(primitive.name, x.dtype)} {names} : {type_of(x)}")
    elif type_of(x) == type_of(result):
        out.aliases[result.number] = names
    else:
        name = "bitcast" if isinstance(primitive, Bitcast) else _conversion(x.dtype, result.dtype)
        out.define(result, f"arith.{name} {names} : {type_of(x)} to {type_of(result)}")


@render.register
def _call(call: ir.Call, out: Renderer) -> None:
    types = f"({joined(map(type_of, call.operands))}) -> {type_of(call.result)}"
    callee = f"{OWN_SYMBOL}{call.function.name}"
    out.define(call.result, f"func.call {callee}({out.names(*call.operands)}) : {types}")


@render.register
def _multiply_add(statement: ir.MultiplyAdd, out: Renderer) -> None:
    name = "vector.fma" if (result := statement.result).width > 1 else "math.fma"
    out.define(result, f"{name} {out.names(*statement.operands)} : {type_of(result)}")


@render.register
def _word_products(statement: ir.WordProducts, out: Renderer) -> None:
    (x, y, z), name = statement.operands, "avx512.vpdpbusd"
    factors, kind = [out.names(x), out.names(y)], type_of(x)
    if dtypes.is_float(z.dtype):
        name, kind = "avx512bf16.dpbf16ps", f"vector<{x.width}xbf16>"
        factors = [out.temporary(f"arith.bitcast {v} : {type_of(x)} to {kind}") for v in factors]
    call = f'llvm.call_intrinsic "llvm.x86.{name}.512"({joined([out.names(z), *factors])})'
    out.define(statement.result, f"{call} : ({type_of(z)}, {kind}, {kind}) -> {type_of(z)}")


@render.register
def _pack(statement: ir.Pack, out: Renderer) -> None:
    result, (x, *others) = statement.result, statement.operands
    if others:
        out.define(result, f"vector.from_elements {out.names(x, *others)} : {type_of(result)}")
    else:
        out.define(result, f"vector.broadcast {out.names(x)} : {type_of(x)} to {type_of(result)}")


@render.register
def _shuffle(statement: ir.Shuffle, out: Renderer) -> None:
    result, lanes = statement.result, joined(statement.lanes)
    x, y = statement.operands[0], statement.operands[-1]
    if result.width == 1:
        text = f"vector.extract {out.names(x)}[{lanes}] : {type_of(result)} from {type_of(x)}"
    else:
        text = f"vector.shuffle {out.names(x, y)} [{lanes}] : {type_of(x)}, {type_of(y)}"
    out.define(result, text)


@render.register
def _define(statement: ir.Define, out: Renderer) -> None:
    out.define(
        statement.variable, f"arith.addi {out.index(statement.index)}, {out.index(0)} : index"
    )


@render.register
def _index_arithmetic(statement: ir.IndexArithmetic, out: Renderer) -> None:
    left, right = out.index(statement.left), out.index(statement.right)
    if statement.operation == "modulo":
        quotient = out.temporary(f"arith.floordivsi {left}, {right} : index")
        name, right = "subi", out.temporary(f"arith.muli {quotient}, {right} : index")
    else:
        name = _ON_INDICES[statement.operation]
    out.define(statement.variable, f"arith.{name} {left}, {right} : index")


@render.register
def _index_test(statement: ir.IndexTest, out: Renderer) -> None:
    operands = joined(map(out.index, (statement.left, statement.right)))
    out.define(statement.result, f"arith.{_ON_INDICES[statement.relation]} {operands} : index")


@render.register
def _to_index(statement: ir.ToIndex, out: Renderer) -> None:
    x = statement.value
    out.define(statement.variable, f"arith.index_cast {out.names(x)} : {type_of(x)} to index")


@render.register
def _from_index(statement: ir.FromIndex, out: Renderer) -> None:
    result, index = statement.result, out.index(statement.index)
    out.define(result, f"arith.index_cast {index} : index to {type_of(result)}")


@render.register
def _load(statement: ir.Load, out: Renderer) -> None:
    result = statement.result
    place, kind = out.place(statement.buffer, statement.index, result)
    if statement.count:
        mask = out.temporary(out.mask(statement.count, result.width))
        zero = number(result.dtype.type(0).view(signless(result.dtype)))
        zeros = out.once(f"arith.constant dense<{zero}> : {type_of(result)}")
        types = f"{kind}, vector<{result.width}xi1>, {type_of(result)} into {type_of(result)}"
        out.define(result, f"vector.maskedload {place}, {mask}, {zeros} : {types}")
    elif result.width > 1 and not out.machine.is_spirv:
        out.define(
            result, f"vector.load {place}{out.alignment(result)} : {kind}, {type_of(result)}"
        )
    else:
        out.define(result, f"memref.load {place} : {kind}")


@render.register
def _store(statement: ir.Store, out: Renderer) -> None:
    value = statement.value
    place, kind = out.place(statement.buffer, statement.index, value)
    if statement.count:
        mask = out.temporary(out.mask(statement.count, value.width))
        types = f"{kind}, vector<{value.width}xi1>, {type_of(value)}"
        out.line(f"vector.maskedstore {place}, {mask}, {out.names(value)} : {types}")
    elif value.width > 1 and not out.machine.is_spirv:
        place += out.alignment(value)
        out.line(f"vector.store {out.names(value)}, {place} : {kind}, {type_of(value)}")
    else:
        out.line(f"memref.store {out.names(value)}, {place} : {kind}")


@render.register
def _first_lanes(statement: ir.FirstLanes, out: Renderer) -> None:
    out.define(statement.result, out.mask(statement.count, statement.result.width))


@render.register
def _prefetch(statement: ir.Prefetch, out: Renderer) -> None:
    place, kind = out.place(statement.buffer, statement.index)
    purpose, locality = ("read", 2) if statement.purpose == "later" else (statement.purpose, 3)
    out.line(f"memref.prefetch {place}, {purpose}, locality<{locality}>, data : {kind}")


@render.register
def _host_flag(statement: ir.HostFlag, out: Renderer) -> None:
    address = out.temporary(f"arith.index_castui {out.index(statement.address)} : index to i64")
    pointer = out.temporary(f"llvm.inttoptr {address} : i64 to !llvm.ptr")
    is_set = out.temporary(f"arith.cmpi ne, {address}, {out.once('arith.constant 0 : i64')} : i64")
    otherwise = f"}} else {{ scf.yield {out.once('arith.constant 0 : i32')} : i32 }}"
    with out.indented(f"{out.names(statement.result)} = scf.if {is_set} -> i32 {{", otherwise):
        flag = out.temporary(f"llvm.load volatile {pointer} : !llvm.ptr -> i32")
        out.line(f"scf.yield {flag} : i32")

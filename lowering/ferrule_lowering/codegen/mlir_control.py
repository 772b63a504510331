"""Renders loops, branches, barriers and warp operations as MLIR. It makes no choices."""

from ferrule.dtypes import BFLOAT16
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.mlir import Renderer, render, type_of
from ferrule_lowering.stablehlo.write.syntax import joined


@render.register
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


@render.register
def _while(loop: ir.While, out: Renderer) -> None:
    count = f"%v{loop.variable}"
    opening = f"{count}_last = scf.while ({count} = {out.index(0)}) : (index) -> index {{"
    with out.indented(opening, "} do {"):
        out.block(loop.test)
        out.line(f"scf.condition({out.names(loop.condition)}) {count} : index")
    with out.indented(f"^bb0({count}: index):"):
        out.block(loop.body)
        out.line(f"scf.yield {out.index(Index.variable(loop.variable) + 1)} : index")


@render.register
def _if(branch: ir.If, out: Renderer) -> None:
    with out.indented(f"scf.if {out.names(branch.condition)} {{"):
        out.block(branch.body)


@render.register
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


@render.register
def _barrier(statement: ir.Barrier, out: Renderer) -> None:
    """Avoids `gpu.barrier`: IREE removes any it thinks needless, and Vulkan's omits buffers."""
    if out.machine.is_spirv:
        memory = "AcquireRelease|UniformMemory|WorkgroupMemory"
        out.line(f"spirv.ControlBarrier <Workgroup>, <Workgroup>, <{memory}>")
    else:
        out.line("nvvm.barrier")


@render.register
def _exchange(statement: ir.Exchange, out: Renderer) -> None:
    result, value = statement.result, out.names(statement.value)
    lanes = joined(out.once(f"arith.constant {n} : i32") for n in (statement.distance, ir.WARP))
    names = f"{out.names(result)}, {out.names(result)}_valid"
    out.line(f"{names} = gpu.shuffle xor {value}, {lanes} : {type_of(result)}")


@render.register
def _tensor_product(statement: ir.TensorProduct, out: Renderer) -> None:
    result, (*factors, sums) = statement.result, statement.operands

    def stacked(pairs: list[str], element: str) -> tuple[str, str]:
        kind = f"vector<{len(pairs)}x2x{element}>"
        name = out.once(f"arith.constant dense<0.0> : {kind}")
        for n, pair in enumerate(pairs):
            name = out.temporary(
                f"vector.insert {pair}, {name}[{n}] : vector<2x{element}> into {kind}"
            )
        return name, kind

    pairs, whole, narrow = list(map(out.names, factors)), type_of(sums), "f16"
    if factors[0].dtype == BFLOAT16:  # bfloat16 is held as i16 everywhere else
        narrow, cast = "bf16", "arith.bitcast {} : vector<2xi16> to vector<2xbf16>"
        pairs = [out.temporary(cast.format(pair)) for pair in pairs]
    both = out.names(sums, sums)
    halves = [
        out.temporary(f"vector.shuffle {both} [{n}, {n + 1}] : {whole}, {whole}") for n in (0, 2)
    ]
    names, kinds = zip(
        stacked(pairs[:4], narrow), stacked(pairs[4:], narrow), stacked(halves, "f32"), strict=True
    )
    product = out.temporary(
        f"nvgpu.mma.sync ({joined(names)}) mmaShape = [16, 8, 16] : ({joined(kinds)}) -> {kinds[2]}"
    )
    pair = "vector<2xf32>"
    rows = (
        out.temporary(f"vector.extract {product}[{n}] : {pair} from {kinds[2]}") for n in (0, 1)
    )
    out.define(result, f"vector.shuffle {joined(rows)} [0, 1, 2, 3] : {pair}, {pair}")

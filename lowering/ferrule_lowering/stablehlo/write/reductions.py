"""Reductions and products."""

from functools import partial

from ferrule import dtypes
from ferrule.ir import Var
from ferrule.numpy.arithmetic import is_nan
from ferrule.ops import elementwise as ops
from ferrule.ops.dot import DotGeneral, Pairs
from ferrule.ops.pointwise import select
from ferrule.ops.reduce import REDUCERS, ArgReduce, Reduce
from ferrule.ops.shape import iota
from ferrule.spec import Spec
from ferrule.trace.builder import build
from ferrule.transforms.simplify import simplify
from ferrule_lowering.stablehlo.write.syntax import array, joined
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit, scalar

_ON_BOOLEANS = {"max": "or", "min": "and"}


@emit.register
def _reduce(primitive: Reduce, writer: Writer, x: Value) -> Value:
    dtype, kind = x.spec.dtype, primitive.kind
    start = scalar(primitive.identity(dtype), dtype)
    function = _ON_BOOLEANS[kind] if dtype == dtypes.BOOL else REDUCERS[kind].__name__
    operands = f"{writer.use(x)} init: {writer.use(start)}"
    result = writer.value("reduce", primitive.infer(x.spec))
    writer.statement(
        f"{result.name} = stablehlo.reduce({operands}) applies stablehlo.{function} across "
        f"dimensions = {array(primitive.axes)} : ({x.type}, {start.type}) -> {result.type}"
    )
    return result


def first_extreme(kind: str, a: Var, i: Var, b: Var, j: Var) -> list[Var]:
    """Combines two (value, index) pairs, and returns the pair that `ArgReduce` keeps."""
    beats, gaps = ops.greater if kind == "max" else ops.less, (is_nan(a), is_nan(b))
    better = ops.bitwise_or(beats(a, b), ops.greater(*gaps))
    tied = ops.bitwise_or(ops.equal(a, b), ops.bitwise_and(*gaps))
    wins = ops.bitwise_or(better, ops.bitwise_and(tied, ops.less(i, j)))
    return [select(wins, a, b), select(wins, i, j)]


@emit.register
def _arg_reduce(primitive: ArgReduce, writer: Writer, x: Value) -> Value:
    dtype, spec = x.spec.dtype, primitive.infer(x.spec)
    inputs = [x, writer.compose(lambda value: iota(value.shape, primitive.axis), x)]
    starts = [
        scalar(Reduce(primitive.kind, ()).identity(dtype), dtype),
        scalar(2**63 - 1, spec.dtype),
    ]
    pairs = joined(
        f"({writer.use(a)} init: {writer.use(b)})" for a, b in zip(inputs, starts, strict=True)
    )
    results = [
        writer.value(primitive.kind, Spec(spec.shape, dtype)),
        writer.value(primitive.name, spec),
    ]
    writer.line(
        f"{writer.use(*results)} = stablehlo.reduce{pairs} "
        f"across dimensions = [{primitive.axis}] : "
        f"({joined(v.type for v in inputs + starts)}) -> ({joined(v.type for v in results)})"
    )
    a, b, i, j = (writer.value("element", start.spec) for start in starts for _ in range(2))
    declared = [f"{value.name}: {value.type}" for value in (a, b, i, j)]
    writer.line(f" reducer({joined(declared[:2])}) ({joined(declared[2:])}) {{")
    with writer.region():
        keep = build(partial(first_extreme, primitive.kind), [each.spec for each in (a, i, b, j)])
        writer.finish("stablehlo.return", writer.program(simplify(keep), [a, i, b, j]))
    writer.statement("}")
    return results[1]


@emit.register
def _dot_general(primitive: DotGeneral, writer: Writer, x: Value, y: Value) -> Value:
    def paired(name: str, pairs: Pairs) -> str:
        return f", {name}_dims = {array(pairs[0])} x {array(pairs[1])}"

    attributes = paired("batching", primitive.batching) if primitive.batching[0] else ""
    attributes += paired("contracting", primitive.contracting)
    if writer.is_portable:
        attributes += ", precision = [HIGHEST, HIGHEST]"
    return writer.call("dot_general", [x, y], primitive.infer(x.spec, y.spec), attributes)

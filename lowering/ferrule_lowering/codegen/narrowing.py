"""Rewrites a kernel so that it needs no 64-bit integers, which some Vulkan devices lack.

A kernel that divides them, or mixes them with float64 or float16, stays as it is.
"""

from dataclasses import replace
from typing import Any

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ops.pointwise import Bitcast, Convert, Select
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.ir import Buffer, Register, Registers
from ferrule_lowering.codegen.pairs import ARITHMETIC, WORD, Pair, Pairs

_BITWISE = "bitwise_and", "bitwise_or", "bitwise_xor"


def _is_long(dtype: DType) -> bool:
    return dtype.itemsize == 8 and dtypes.is_integer(dtype)


def _has_long(statement: ir.Compute) -> bool:
    return any(_is_long(x.dtype) for x in (statement.result, *statement.operands))


def _has_form_in_words(statement: ir.Compute) -> bool:
    primitive, registers = statement.primitive, (statement.result, *statement.operands)
    if any(dtypes.is_float(x.dtype) and x.dtype != dtypes.FLOAT32 for x in registers):
        return False
    is_known = isinstance(primitive, Bitcast | Convert | Select) or primitive.name in ARITHMETIC
    return is_known or primitive.name in _BITWISE or statement.result.dtype == dtypes.BOOL


def without_long_integers(code: Code, kernel: ir.Kernel) -> ir.Kernel:
    """Rewrites 64-bit integers as pairs of words. `kernel` must be scalar and built by `code`."""
    steps = (x for x in ir.walk(kernel.body) if isinstance(x, ir.Compute) and _has_long(x))
    if not all(map(_has_form_in_words, steps)):
        return kernel
    body = _Narrowing(code).block(kernel.body)
    ahead = [x for x in code.constants if not _is_long(x.result.dtype)]
    return replace(kernel, body=[*ahead, *body], buffers=list(map(_in_words, kernel.buffers)))


def _in_words(buffer: Buffer) -> Buffer:
    if not _is_long(buffer.dtype):
        return buffer
    size = buffer.size if buffer.size == ir.MOST_ELEMENTS else buffer.size * 2
    return buffer._replace(dtype=WORD, size=size, start=buffer.start * 2)


class _Narrowing:
    def __init__(self, code: Code) -> None:
        self.code = code
        #: The replacement of each removed register: a `Pair` or another register.
        self._values: dict[Register, Any] = {}

    def _flat(self, registers: Registers) -> list[Register]:
        values = (self._values.get(x, x) for x in registers)
        return [x for each in values for x in (each if isinstance(each, Pair) else [each])]

    def _defined(self, registers: Registers) -> list[Register]:
        for x in registers:
            if _is_long(x.dtype):
                self._values[x] = Pair(*(self.code.register(WORD, 1) for _ in range(2)))
        return self._flat(registers)

    def block(self, block: ir.Block) -> list[ir.Statement]:
        with self.code.within([]) as statements:
            for each in block:
                self._statement(each)
        return statements

    def _statement(self, statement: ir.Statement) -> None:
        code, values = self.code, self._values
        match statement:
            case ir.Constant(result, value):
                if _is_long(result.dtype):
                    values[result] = Pairs(code, False).constant(int(value))
            case ir.Compute(result) if _has_long(statement):
                values[result] = self._computed(statement)
            case ir.FromIndex(result, index):  # SPIR-V's indices have 32 bits
                code.append(ir.FromIndex(word := code.register(dtypes.INT32, 1), index))
                values[result] = Pairs(code, True).converted(word, result.dtype)
            case ir.ToIndex(variable, value):
                code.append(ir.ToIndex(variable, self._flat([value])[0]))
            case ir.Load(result, buffer, index) if _is_long(buffer.dtype):
                values[result] = Pair(
                    *(code.load(_in_words(buffer), index * 2 + n) for n in (0, 1))
                )
            case ir.Store(buffer, index, value):
                for n, word in enumerate(words := self._flat([value])):
                    code.store(_in_words(buffer), index * len(words) + n, word)
            case ir.For():
                carries, results = map(self._defined, (statement.carries, statement.results))
                body = self.block(statement.body)
                initial, yielded = map(self._flat, (statement.initial, statement.yielded))
                own = statement.variable, statement.start, statement.stop, statement.step
                code.append(ir.For(*own, body, initial, carries, yielded, results))
            case ir.While(variable, test, condition, body):
                test = self.block(test)
                code.append(ir.While(variable, test, self._flat([condition])[0], self.block(body)))
            case ir.If(condition, body):
                code.append(ir.If(self._flat([condition])[0], self.block(body)))
            case ir.Compute() | ir.MultiplyAdd():
                code.append(replace(statement, operands=self._flat(statement.operands)))
            case _:
                code.append(statement)

    def _computed(self, statement: ir.Compute) -> Pair | Register:
        primitive, source = statement.primitive, statement.operands[-1].dtype
        operands = [self._values.get(x, x) for x in statement.operands]
        pairs = Pairs(self.code, source.kind == "i")
        if isinstance(primitive, Bitcast | Convert):
            return pairs.converted(operands[0], primitive.dtype)
        if isinstance(primitive, Select):
            return pairs.select(*operands)
        if primitive.name in ARITHMETIC:
            return ARITHMETIC[primitive.name](pairs, *operands)
        return (pairs.each if primitive.name in _BITWISE else pairs.compare)(primitive, *operands)

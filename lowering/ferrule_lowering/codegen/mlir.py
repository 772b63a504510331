"""Writes the MLIR of one function: its names, types, indices and blocks."""

import itertools
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import singledispatch

from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.ir import Buffer, Register
from ferrule_lowering.iree.signless import signless_type
from ferrule_lowering.stablehlo.write.syntax import joined
from ferrule_lowering.target import Machine

#: A placeholder for the kernel's symbol, which prefixes the names of its functions because all
#: kernels are linked together.
OWN_SYMBOL = "@_"
#: The most elements in a buffer on Vulkan, where indices have 32 bits.
_MOST_IN_SPIRV = 2**31 - 1


def type_of(x: Register) -> str:
    element = signless_type(x.dtype)
    return element if x.width == 1 else f"vector<{x.width}x{element}>"


class Renderer:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        #: `entry` holds the definitions that any block may use, and `lines` the body.
        self.entry: list[str] = []
        self.lines: list[str] = []
        self._at_entry: dict[str, str] = {}
        self._temporaries = (f"%t{n}" for n in itertools.count())
        #: MLIR's integers are signless, so a cast that changes only signedness is an alias.
        self.aliases: dict[int, str] = {}
        #: The temporaries in scope, keyed by the text of their operation.
        self._visible: ChainMap[str, str] = ChainMap()

    def alignment(self, x: Register) -> str:
        """Returns the alignment attribute, without which CUDA accesses one element at a time."""
        return f" alignment = {x.width * x.dtype.itemsize}" * self.machine.has_warps

    def parameters(self, kernel: ir.Kernel) -> None:
        """Defines the values that come from the dispatch but are not function arguments."""
        self.entry.append(f"%v{ir.GROUP} = stream.dispatch.workgroup.id[0] : index")

    def subspan(self, binding: str, kind: str) -> str:
        start = self.index(0)
        return f"stream.binding.subspan {binding}[{start}] : !stream.binding -> memref<{kind}>"

    def declare(self, kernel: ir.Kernel) -> None:
        self.parameters(kernel)
        thread = "gpu.thread_id x" if kernel.threads > 1 else "arith.constant 0 : index"
        self.entry.append(f"%v{ir.THREAD} = {thread}")
        self.memories = {each: self._declare(each) for each in kernel.buffers}

    def _declare(self, buffer: Buffer) -> tuple[str, str]:
        """Declares a buffer, and returns its SSA name and its memref type."""
        name, kind = f"%v{buffer.number}", f"{buffer.size}x{signless_type(buffer.dtype)}"
        most = _MOST_IN_SPIRV if self.machine.is_spirv else ir.MOST_ELEMENTS
        if buffer.space == "scratch" or (self.machine.is_gpu and buffer.size == ir.MOST_ELEMENTS):
            kind, whole = f"?x{signless_type(buffer.dtype)}", self.index(most)
            binding = "%scratch" if buffer.space == "scratch" else f"%binding{buffer.number}"
            name = self.once(f"{self.subspan(binding, kind)}{{{whole}}}")
            return name, f"memref<{kind}>"
        if buffer.space == "workgroup":
            kind += ", #gpu.address_space<workgroup>"
            text = f"memref.alloc() alignment = 16 : memref<{kind}>"
        elif buffer.space == "stack":
            kind += ", #spirv.storage_class<Function>" * (self.machine.is_spirv)
            text = f"memref.alloca() alignment = {ir.ALIGNMENT} : memref<{kind}>"
        else:
            text = self.subspan(f"%binding{buffer.number}", kind)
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
        """Returns a name for an operation's result, reusing an equal operation in scope."""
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

    def place(self, buffer: Buffer, index: Index, x: Register | None = None) -> tuple[str, str]:
        """Returns the subscripted memref through which `x` is loaded or stored, and its type."""
        if self.machine.is_spirv and x and x.width > 1:
            return self._vector_place(buffer, index, x)
        name, kind = self.memories[buffer]
        return f"{name}[{self.index(index + buffer.start)}]", kind

    def _vector_place(self, buffer: Buffer, index: Index, x: Register) -> tuple[str, str]:
        """Addresses a binding as an array of vectors, since Vulkan cannot cast a pointer."""
        kind, whole = f"?x{type_of(x)}", self.index(_MOST_IN_SPIRV // x.width)
        name = self.once(f"{self.subspan(f'%binding{buffer.number}', kind)}{{{whole}}}")
        return f"{name}[{self.index(index.divided_exactly(x.width))}]", f"memref<{kind}>"

    def mask(self, count: Index, width: int) -> str:
        """Returns the operation that masks the first `count` lanes. A count fits in an i32."""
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
            render(statement, self)


@singledispatch
def render(statement: ir.Statement, out: Renderer) -> None:
    raise NotImplementedError(statement)

"""The kernels of a C library, as one executable with the interface of IREE's own runtime."""

from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.executable import function_of
from ferrule_lowering.codegen.mlir import Renderer
from ferrule_lowering.stablehlo.write.syntax import joined
from ferrule_lowering.target import Machine


class _Renderer(Renderer):
    """Renders a kernel for C. Indices are the first binding; arrays are only element-aligned."""

    def parameters(self, kernel: ir.Kernel) -> None:
        names = ["%indices"] * bool(kernel.indices)
        names += [f"%binding{each.number}" for each in kernel.bindings]
        names += ["%scratch"] * kernel.has_scratch
        self._numbers = {name: number for number, name in enumerate(names)}
        self.layout = f"#bindings{len(names)}"
        self.entry.append(f"%v{ir.GROUP} = hal.interface.workgroup.id[0] : index")
        kind = f"{len(kernel.indices)}xi64"
        for place, variable in enumerate(kernel.indices):
            indices = self.once(self.subspan("%indices", kind))
            word = self.once(f"memref.load {indices}[{self.index(place)}] : memref<{kind}>")
            self.entry.append(f"%v{variable} = arith.index_cast {word} : i64 to index")

    def subspan(self, binding: str, kind: str) -> str:
        place = f"layout({self.layout}) binding({self._numbers[binding]}) offset({self.index(0)})"
        return f"hal.interface.binding.subspan {place} : memref<{kind}>"


class Executable:
    """Collects the kernels of one executable, without duplicates."""

    def __init__(self, name: str, machine: Machine) -> None:
        self.name, self._machine = name, machine
        #: The pipeline layout and the MLIR of each kernel, by symbol, in ordinal order.
        self.kernels: dict[str, tuple[str, str]] = {}

    def add(self, kernel: ir.Kernel) -> str:
        renderer = _Renderer(self._machine)
        symbol, text = function_of(kernel, renderer, "")
        self.kernels[symbol] = renderer.layout, text
        return symbol

    @property
    def text(self) -> str:
        def defined(layout: str) -> str:
            count = int(layout.removeprefix("#bindings"))
            bindings = joined(["#hal.pipeline.binding<storage_buffer>"] * count)
            return f"{layout} = #hal.pipeline.layout<bindings = [{bindings}]>"

        exports = (
            f"  hal.executable.export public @{symbol} ordinal({number}) layout({layout})"
            for number, (symbol, (layout, _)) in enumerate(self.kernels.items())
        )
        return "\n".join([
            *map(defined, sorted({layout for layout, _ in self.kernels.values()})),
            f"hal.executable.source public @{self.name} {{",
            *exports,
            "  builtin.module {",
            *(text for _, text in self.kernels.values()),
            "  }",
            "}\n",
        ])  # fmt: skip

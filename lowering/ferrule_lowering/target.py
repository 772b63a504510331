"""A target's capabilities. Other modules use a target's name only to print it."""

from dataclasses import dataclass

from ferrule.dtypes import FLOAT32, INT32, DType

#: The CPU feature that provides a narrow dot-product instruction, by accumulator dtype.
_WORD_FEATURES = {FLOAT32: "avx512bf16", INT32: "avx512vnni"}


@dataclass(frozen=True)
class Machine:
    #: "cpu", "vulkan" or "cuda".
    name: str
    #: Whether every operation runs in a kernel of our own.
    kernels: bool = False
    #: The CPU's instruction set level, or the architecture of a CUDA device.
    arch: str = ""
    vector_bytes: int = 16
    vector_registers: int = 16
    #: The CPU features that IREE's runtime must detect in order to run the module.
    features: tuple[str, ...] = ()
    #: Whether any multiply and add may be fused into an FMA, and denormals flushed to zero.
    fast_math: bool = False
    #: Whether tiny loops get generated kernels even though IREE compiles everything else.
    small_loops: bool = False
    #: The dtype to which a matrix product rounds its float32 operands.
    products: str = "float32"
    #: Whether a boolean in memory takes 32 bits. It is chosen for each function.
    wide_booleans: bool = False

    @property
    def is_gpu(self) -> bool:
        return self.name != "cpu"

    @property
    def is_spirv(self) -> bool:
        """Whether the code is SPIR-V, which a driver with its own limits and bugs recompiles."""
        return self.name == "vulkan"

    @property
    def ends_long_loops(self) -> bool:
        """Whether loops may be cut short: some Vulkan drivers exit after 65,535 iterations."""
        return self.is_spirv

    @property
    def has_vector_kernels(self) -> bool:
        return self.kernels and not self.is_gpu

    @property
    def has_thread_kernels(self) -> bool:
        return self.kernels and self.is_gpu

    @property
    def workgroup_bytes(self) -> int:
        """The bytes of workgroup memory that every device of this target has."""
        return 2**14 if self.is_spirv else 3 * 2**14

    @property
    def has_warps(self) -> bool:
        """Whether warps of 32 threads can exchange registers. Vulkan fixes no subgroup size."""
        return self.is_gpu and not self.is_spirv

    @property
    def has_tensor_cores(self) -> bool:
        return self.has_thread_kernels and self.has_warps and int(self.arch[3:] or 0) >= 80

    @property
    def is_exact(self) -> bool:
        """Whether the user's own arithmetic gives NumPy's bits."""
        return self.has_vector_kernels and not self.fast_math

    @property
    def has_tables(self) -> bool:
        """Whether each SIMD lane can index a table of 16 floats that is held in a register."""
        return self.has_vector_kernels and "avx512f" in self.features

    def multiplies_words(self, dtype: DType) -> bool:
        """Whether the CPU has a dot-product instruction for narrow elements in 32-bit words."""
        return self.has_vector_kernels and _WORD_FEATURES.get(dtype) in self.features

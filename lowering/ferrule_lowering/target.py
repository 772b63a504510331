"""What a target can do. No other module asks for its name, but to print it."""

from dataclasses import dataclass

from ferrule.dtypes import FLOAT32, INT32, DType

#: By the dtype of the sums.
_WORD_FEATURES = {FLOAT32: "avx512bf16", INT32: "avx512vnni"}


@dataclass(frozen=True)
class Machine:
    #: "cpu", "vulkan" or "cuda".
    name: str
    #: Whether every operation runs in a kernel of our own.
    kernels: bool = False
    #: The level of CPU, or the architecture of a CUDA device.
    arch: str = ""
    vector_bytes: int = 16
    vector_registers: int = 16
    #: What IREE's runtime must find in the CPU.
    features: tuple[str, ...] = ()
    #: Whether any product may be fused with a sum, and denormals flushed to zero.
    fast_math: bool = False
    #: Whether tiny loops are kernels of our own, where nothing else is.
    small_loops: bool = False
    #: The dtype to which a product rounds float32 operands.
    products: str = "float32"
    #: Whether a boolean in memory takes 32 bits. It is chosen for each function.
    wide_booleans: bool = False

    @property
    def is_gpu(self) -> bool:
        return self.name != "cpu"

    @property
    def is_spirv(self) -> bool:
        """Its code is compiled once more, by a driver that has limits and faults of its own."""
        return self.name == "vulkan"

    @property
    def ends_long_loops(self) -> bool:
        """Some Vulkan drivers leave any loop after 65,535 iterations."""
        return self.is_spirv

    @property
    def has_vector_kernels(self) -> bool:
        return self.kernels and not self.is_gpu

    @property
    def has_thread_kernels(self) -> bool:
        return self.kernels and self.is_gpu

    @property
    def workgroup_bytes(self) -> int:
        """The workgroup memory that every device has."""
        return 2**14 if self.is_spirv else 3 * 2**14

    @property
    def has_warps(self) -> bool:
        """Whether each 32 threads can exchange registers. Vulkan fixes no such size."""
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
        """Whether our kernels can look up each lane in a register of 16 floats."""
        return self.has_vector_kernels and "avx512f" in self.features

    def multiplies_words(self, dtype: DType) -> bool:
        """Whether one instruction adds up the products of the narrow elements in each 32 bits."""
        return self.has_vector_kernels and _WORD_FEATURES.get(dtype) in self.features

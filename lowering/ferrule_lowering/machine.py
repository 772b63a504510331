"""What the back end needs to know of a target."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Machine:
    #: "cpu", "vulkan" or "cuda".
    name: str
    #: Whether to use kernels of our own where IREE's code is slow.
    kernels: bool = False
    #: The level of CPU.
    arch: str = ""
    vector_bytes: int = 16
    vector_registers: int = 16
    #: What IREE's runtime must find in the CPU.
    features: tuple[str, ...] = ()
    #: Whether any product may be fused with a sum, and denormals flushed to zero.
    fast_math: bool = False

    @property
    def has_vector_kernels(self) -> bool:
        """A GPU's only kernels are small loops."""
        return self.kernels and self.name == "cpu"

    @property
    def is_exact(self) -> bool:
        """Whether the user's own arithmetic gives NumPy's bits."""
        return self.has_vector_kernels and not self.fast_math

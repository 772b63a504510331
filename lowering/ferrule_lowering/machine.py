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
    cores: int = 1
    #: What IREE's runtime must find in the CPU.
    features: tuple[str, ...] = ()

    @property
    def has_vector_kernels(self) -> bool:
        """A GPU's only kernels are small loops."""
        return self.kernels and self.name == "cpu"

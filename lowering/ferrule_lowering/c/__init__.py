"""Writes a plan as C, and its kernels as one executable that IREE compiles to an object file."""

"""Factorizations of one matrix, and Fourier transforms, in plain NumPy on traced arrays."""

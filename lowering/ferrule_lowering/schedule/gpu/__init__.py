"""Decides which operations become which kernels on a GPU."""

"""Decides which operations share a kernel, and which arrays are stored."""

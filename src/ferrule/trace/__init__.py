"""Builds programs from Python code, and runs them with NumPy."""

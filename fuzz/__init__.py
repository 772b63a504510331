"""Generates programs, and compares NumPy, the interpreter and each target. See docs/fuzzing.md."""

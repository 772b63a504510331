"""Generates programs, and compares NumPy, the interpreter and each target. See docs/fuzzing.md."""

import os

# A bare exception from inside Ferrule is a fault, and must not pass for a refusal.
os.environ.setdefault("FERRULE_BARE_FAULTS", "1")

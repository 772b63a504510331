"""Passes that work around bugs in IREE.

For each one, tests/test_workarounds.py has a program that goes wrong without it, and so shows when
the bug is fixed.
"""

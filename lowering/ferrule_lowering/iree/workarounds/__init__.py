"""Passes that keep clear of IREE's faults.

tests/test_workarounds.py has a program for each that goes wrong without it, and so tells when a
fault is gone.
"""

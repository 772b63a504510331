"""Passes from `Program` to `Program` that keep clear of what IREE lacks or gets wrong.

tests/test_iree_faults.py holds the plain form of each fault, and tells when one is gone.
"""

"""Estimates how far rounding can move each element of a program's results."""

from ferrule.rounding.model import narrowest_float
from ferrule.rounding.reference import Reference

__all__ = ["Reference", "narrowest_float"]

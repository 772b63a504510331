"""Primitives that carry programs or have effects, and the functions that make them."""

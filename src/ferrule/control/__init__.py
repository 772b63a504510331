"""Primitives with nested programs or effects, and the public functions that create them."""

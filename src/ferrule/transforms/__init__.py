"""Passes from `Program` to `Program`, and the function transforms made of them."""

"""Ferrule's back end: from a `Program` to the text that people review, or that IREE compiles.

`ferrule.compiler` is its one caller. Nothing here is public.
"""

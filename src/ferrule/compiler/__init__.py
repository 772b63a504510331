"""Targets, IREE's compiler, its cache and `jit`. The one caller of `ferrule_lowering`."""

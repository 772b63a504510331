"""Flags that a module asks of IREE's compiler, beyond its target's."""

#: To run kernels side by side, IREE moves them up to where their inputs are ready. That can put an
#: update in place before a kernel that reads the old values. With this flag, it moves none.
IN_ORDER = "--iree-stream-partitioning-favor=debug"
#: IREE computes what depends only on constants as it loads a module, and keeps the results. For a
#: bundle that is a second copy of the weights, and it stores a kernel's booleans wrongly.
NO_HOISTING = "--iree-opt-const-expr-hoisting=false"

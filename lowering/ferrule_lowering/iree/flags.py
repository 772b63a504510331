"""Flags that a module asks of IREE's compiler, beyond its target's."""

#: To run kernels concurrently, IREE moves them up to where their inputs are ready. That can put an
#: in-place update ahead of a kernel that reads the old values. This flag keeps the program's order.
IN_ORDER = "--iree-stream-partitioning-favor=debug"
#: IREE evaluates constant expressions when it loads a module, and keeps the results. In a bundle
#: that makes a second copy of the weights. It also stores a kernel's booleans wrongly.
NO_HOISTING = "--iree-opt-const-expr-hoisting=false"

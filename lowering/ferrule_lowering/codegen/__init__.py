"""The kernel IR: its builder, printer, verifier and interpreter, and its rendering as MLIR."""

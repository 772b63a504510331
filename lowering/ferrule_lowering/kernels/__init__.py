"""CPU kernels of our own, as scf and vector code inside one dispatch, where IREE's are slow."""

"""Elementary functions from arithmetic and bit operations, in plain NumPy on traced arrays."""

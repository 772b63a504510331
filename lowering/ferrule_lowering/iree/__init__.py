"""The module that IREE is given: its functions, the host's control flow and foreign code."""

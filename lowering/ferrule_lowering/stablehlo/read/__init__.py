"""Parses StableHLO text or bytecode into plain data, and converts that to a `Program`."""

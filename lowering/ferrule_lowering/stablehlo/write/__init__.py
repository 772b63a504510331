"""Writes a `Program` as StableHLO text."""

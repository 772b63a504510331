"""Compares two StableHLO modules as dataflow graphs, and reports what changed."""

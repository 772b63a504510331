"""Writes and reads StableHLO, and normalizes programs for the portable text."""

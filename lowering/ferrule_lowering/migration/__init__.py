"""Lets StableHLO from before Ferrule versioned its text match current text of the same function."""

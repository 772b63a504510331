"""Passes that only save work."""

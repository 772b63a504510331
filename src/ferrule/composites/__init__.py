"""Compositions that keep their name until lowering, for passes to match and reviewers to read."""

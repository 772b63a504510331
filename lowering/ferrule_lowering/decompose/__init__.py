"""Passes that write operations and dtypes in terms of plainer ones."""

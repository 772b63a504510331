"""What a Python function can read besides its arguments, and whether that has changed."""

"""The format of a bundle, and what runs one. None of it traces or compiles."""

"""The bundle format, and the code that runs a bundle. Nothing here traces or compiles."""

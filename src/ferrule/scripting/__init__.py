"""`script`: rewrites a function's source, so that a trace keeps its loops and branches."""

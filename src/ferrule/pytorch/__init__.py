"""`from_torch`: a graph that `torch.export` made, as a function of NumPy's operations."""

"""What becomes which kernel on a GPU."""

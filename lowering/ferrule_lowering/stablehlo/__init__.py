"""StableHLO both ways, and the form of a program that its portable text shows."""

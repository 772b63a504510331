"""`profile`: where the time and the memory of a call go."""

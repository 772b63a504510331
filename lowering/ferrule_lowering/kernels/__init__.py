"""Ferrule's own kernels: their operations, their schedules, and the code that generates them."""

"""Lets text that has no version stand for today's text of the same function."""

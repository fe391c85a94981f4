"""Runs an agent, and compares what it does with what its leg claims."""

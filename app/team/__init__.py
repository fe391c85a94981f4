"""Agents that work together: Tripod's own tools, notes, delegation and rounds."""

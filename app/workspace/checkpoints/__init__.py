"""Snapshots of a project, kept outside its own repository. Every call here blocks."""

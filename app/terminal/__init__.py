"""Terminals that live on the server: shells, a project's app, and an agent's own interface."""

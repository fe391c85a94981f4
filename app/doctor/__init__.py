"""Checks of a machine and a home. They block, and change nothing in the home."""

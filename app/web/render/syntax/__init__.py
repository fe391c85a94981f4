"""Plugins for markdown-it, each for one thing that models write and CommonMark would garble."""

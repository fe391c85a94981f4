"""Conversations in worktrees of their own: one alone, or several with the same prompt."""

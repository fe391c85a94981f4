"""A task's way from a prompt to a pushed branch: worktrees, review, checks and merging."""

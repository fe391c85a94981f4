"""Confines an agent, and what runs its work, with @anthropic-ai/sandbox-runtime."""

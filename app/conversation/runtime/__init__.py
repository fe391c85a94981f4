"""The agent's process, the store and the clock. Private."""

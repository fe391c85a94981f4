"""The state machine. Private, and without I/O."""

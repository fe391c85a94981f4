"""The flags by which one Tripod starts another. An older one gives them to a newer: never change them."""

# Followed by the descriptor to read.
TAKE_OVER = "--take-over"
TRIAL = "--trial"

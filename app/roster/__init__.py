"""Finding agents, and installing what they need."""

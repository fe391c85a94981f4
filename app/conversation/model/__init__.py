"""What a conversation is made of. Public, and read-only outside `conversation`."""

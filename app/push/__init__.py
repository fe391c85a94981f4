"""Web Push: tells the user's browsers about a conversation while no tab is open."""

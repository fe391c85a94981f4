"""Installing, checking and logging in agents from the page."""

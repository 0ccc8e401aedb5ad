"""Real applications on a live Linux desktop."""

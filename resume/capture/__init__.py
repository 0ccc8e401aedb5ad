"""Reading a live Linux desktop, for `resume record` and for the desktop environment."""

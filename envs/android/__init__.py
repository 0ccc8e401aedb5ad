"""AndroidWorld, run in the user's own interpreter behind a bridge."""

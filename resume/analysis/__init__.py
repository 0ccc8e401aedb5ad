"""From episode rows to statistics and tables. Nothing here runs an episode."""

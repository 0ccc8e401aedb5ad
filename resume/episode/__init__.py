"""One episode of the experiment. Start with `protocol`."""

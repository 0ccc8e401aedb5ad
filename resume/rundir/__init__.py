"""The run directory: what is recorded of a study, and how it is written and read."""

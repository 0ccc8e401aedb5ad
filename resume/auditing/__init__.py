"""The audit: what became of each needed fact in a note. It reads only a trace, and runs no format and no model."""

"""One way to start, watch, call and end a child process."""

"""A person as the successor: the work behind `resume play`."""

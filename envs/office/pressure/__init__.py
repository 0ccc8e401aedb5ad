"""Templates with a dial for how much must be remembered, in one module for each kind of pressure."""

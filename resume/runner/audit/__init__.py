"""The work behind `resume audit`: it chooses the controls, and makes and stores the calls of scribes and readers."""

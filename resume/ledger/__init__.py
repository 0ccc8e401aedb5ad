"""The Activity Frames compiler (arXiv 2608.05784): screen activity in, a short ledger out, with no model."""

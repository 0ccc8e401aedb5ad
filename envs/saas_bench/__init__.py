"""An adapter for a SaaS-Bench deployment that the user runs."""

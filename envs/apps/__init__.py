"""Workflows on Roundup and Fava, two real web applications."""

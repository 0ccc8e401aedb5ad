"""Backbones that call a model."""

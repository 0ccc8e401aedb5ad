"""Wipe a GUI agent's context mid-task and measure whether its note lets it finish."""

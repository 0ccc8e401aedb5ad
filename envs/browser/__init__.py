"""Chromium behind the environment interface. The `office` and `miniwob` suites are built on it."""

"""Bundled study files. Installed as `resume.protocols`."""

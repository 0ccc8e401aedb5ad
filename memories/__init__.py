"""Note formats, one per file. Installed as `resume.memories`."""

"""Environments, one per folder. Installed as `resume.envs`."""

"""Screens, actions, tasks and notes, and the interfaces of formats, environments and agents."""

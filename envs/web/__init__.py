"""The user's own tasks on their own web site."""

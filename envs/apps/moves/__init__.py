"""The moves by which a solver works each app.

A move that has an action to take raises it, which ends the turn. So a move returns only once its work is done.
"""

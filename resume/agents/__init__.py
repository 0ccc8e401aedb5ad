"""The agents that the protocol can wipe, and their recorded calls to models."""

"""How a solver gets about each app. A move returns only when it has nothing to do."""

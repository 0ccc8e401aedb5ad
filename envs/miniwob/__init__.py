"""The real MiniWoB++ pages, from the `miniwob` package."""

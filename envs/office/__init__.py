"""Five small web apps, and tasks in them whose state the screen does not give away."""

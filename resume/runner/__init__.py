"""Running a whole study: the checks before it, the schedule, retries, money and the executors."""

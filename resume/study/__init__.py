"""What to run: a study, the file that it is read from, and the schedule of its episodes."""

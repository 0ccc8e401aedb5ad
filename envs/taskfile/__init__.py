"""The part of a user's task file that every environment shares."""

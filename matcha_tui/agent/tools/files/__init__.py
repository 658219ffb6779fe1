"""Reading, writing and editing a file."""

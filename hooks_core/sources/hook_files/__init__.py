"""Finding hook files, and loading each into hooks."""

"""The wire formats: a module for each, with what it sends and how its stream is read."""

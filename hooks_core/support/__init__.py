"""Plumbing that knows nothing of hooks: text, files, processes and secrets."""

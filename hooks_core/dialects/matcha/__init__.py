"""Matcha's own hooks."""

"""Proving hooks by their examples."""

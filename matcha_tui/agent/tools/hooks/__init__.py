"""Listing, writing and trying hooks."""

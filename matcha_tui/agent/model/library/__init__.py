"""Providers whose format Matcha does not speak itself, through pydantic-ai."""

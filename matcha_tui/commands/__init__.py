"""Slash commands: one table for the terminal app, headless runs and editors."""

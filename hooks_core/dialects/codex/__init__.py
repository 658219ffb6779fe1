"""Codex's hooks."""

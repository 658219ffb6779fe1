"""Matcha: a terminal coding agent built around hooks."""

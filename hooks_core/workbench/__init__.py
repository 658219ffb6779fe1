"""Checking, testing and replaying hooks with no model."""

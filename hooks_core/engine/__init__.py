"""From an event to a verdict."""

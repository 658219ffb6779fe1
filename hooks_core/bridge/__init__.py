"""Running Matcha's hooks for another agent: `matcha hooks connect`."""

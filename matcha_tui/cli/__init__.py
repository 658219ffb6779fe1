"""The `matcha` command."""

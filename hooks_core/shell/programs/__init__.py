"""How well-known programs read their arguments, and which of them run others."""

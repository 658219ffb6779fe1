"""What the two clients, `formats` and `library`, have in common."""

"""What Matcha asks of Git, in a repository that may be a stranger's."""

"""What a project may run: reviews, grants and protected paths."""

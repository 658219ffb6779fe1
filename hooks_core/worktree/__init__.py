"""Finding which files of a git work tree have changed since the last look."""

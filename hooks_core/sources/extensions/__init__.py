"""Finding and reading instruction files, commands, skills and agent files."""

"""The prompt box, with its history and completions."""

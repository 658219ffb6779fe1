"""Running shell commands, in the foreground and as jobs."""

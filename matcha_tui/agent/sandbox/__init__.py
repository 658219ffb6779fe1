"""Running shell commands where they can change only the project. See docs/sandbox.md."""

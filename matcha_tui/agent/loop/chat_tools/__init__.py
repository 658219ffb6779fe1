"""The tools that act on the chat itself, and so are given its agent."""

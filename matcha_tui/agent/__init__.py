"""The agent: its loop, model, tools and permissions. Nothing here draws."""

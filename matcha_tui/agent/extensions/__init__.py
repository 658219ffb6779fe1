"""What the user and the project add to the agent: instruction files and named agents."""

"""What the user and the project add to the agent: instruction files, commands, skills and named agents."""

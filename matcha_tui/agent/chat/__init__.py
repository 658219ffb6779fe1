"""A conversation: its history for the model, and how it is stored and resumed."""

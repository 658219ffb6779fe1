"""One turn: ask the model, and take each of its calls through hooks and approval."""

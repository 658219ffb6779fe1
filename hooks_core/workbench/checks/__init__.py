"""One module per kind of fault that `check` looks for. Each fault is a sentence or two, with its fix."""

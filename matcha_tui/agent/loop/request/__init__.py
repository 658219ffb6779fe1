"""What goes into a request to the model, and keeping that within its window."""

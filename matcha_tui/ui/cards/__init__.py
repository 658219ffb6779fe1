"""Cards: how a question is put to the person."""

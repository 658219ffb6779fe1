"""Finding, loading and watching hook files, and trust in them."""

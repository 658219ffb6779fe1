"""The main screen, those that open over it, and their link to the session."""

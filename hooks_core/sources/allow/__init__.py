"""Allow rules: where they are declared, and those in force in a session."""

"""What the tabs and forms are built from."""

"""What each turn did to the files, kept so that it can be shown and undone. It never writes to git."""

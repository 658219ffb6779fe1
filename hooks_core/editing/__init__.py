"""The one path by which hook files are written, with their earlier versions."""

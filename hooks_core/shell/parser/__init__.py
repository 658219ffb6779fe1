"""From the text of a line to its commands and words."""

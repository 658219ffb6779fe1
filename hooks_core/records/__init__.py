"""What happened, kept on disk: the run log and transcripts."""

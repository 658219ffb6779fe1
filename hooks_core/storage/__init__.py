"""What Matcha keeps on disk: hook files with their versions, the run log and transcripts."""

"""What a front end drives: the session, with its options, config and queue."""

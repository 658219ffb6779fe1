"""From the calls of a reply to their results, through hooks and approval."""

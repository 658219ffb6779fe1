"""Made-up events for trying hooks, and the names that each dialect has for their parts."""

"""The data model: one event, one hook and one verdict, whichever tool a hook was written for."""

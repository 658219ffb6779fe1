"""The chat pane: entries as data, and rows as a view of some of them."""

"""Following changes to the set-up while a session runs, and telling the user of them."""

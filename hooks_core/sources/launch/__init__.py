"""How a hook's or a server's program starts: what it runs, and what is kept from it."""

"""Running programs so that none can hang Matcha or be left behind."""

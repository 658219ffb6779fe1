"""The Hooks tab: its views and its forms."""

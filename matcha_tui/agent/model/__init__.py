"""Talking to language models. The model library is imported only when one is used."""

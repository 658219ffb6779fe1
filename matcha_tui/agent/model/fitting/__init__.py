"""Fitting a request to what one model or server takes."""

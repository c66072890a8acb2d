"""Fetching addresses that the model chose."""

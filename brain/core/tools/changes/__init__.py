"""Keeps each file as it was before a turn changed it, so that the turn can be taken back."""

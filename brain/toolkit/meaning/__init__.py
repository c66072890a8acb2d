"""Texts as vectors, which lie close together when the texts mean much the same, in any language."""

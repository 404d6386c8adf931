"""Markdown files as entries, and entries back into them."""

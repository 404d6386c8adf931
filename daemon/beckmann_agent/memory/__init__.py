"""Entries, tier rules and the files that hold them."""

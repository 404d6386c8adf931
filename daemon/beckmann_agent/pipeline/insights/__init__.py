"""Analyses: storing, filing and reusing them."""

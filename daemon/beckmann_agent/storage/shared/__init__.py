"""Changing files that other programs write too."""

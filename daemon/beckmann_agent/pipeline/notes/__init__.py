"""Answers from the user's notes."""

"""Checking a graph and adding to it."""

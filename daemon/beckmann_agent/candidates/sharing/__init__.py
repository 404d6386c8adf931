"""Bundles between askers and authors."""

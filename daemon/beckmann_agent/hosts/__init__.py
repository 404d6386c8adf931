"""Coding agents: what their hooks recall and capture, and connecting them."""

"""Hybrid search, and comparison of texts by meaning."""

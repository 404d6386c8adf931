"""Separate memories with weights and crisis priority."""

"""Drafts in outbox/suggestions/: at most one a day, each with its evidence, none twice."""

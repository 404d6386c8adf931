"""The names that keeping/store.py imports."""

from beckmann_agent.models.vectors import MIGRATIONS, RememberingEmbedder

__all__ = ["MIGRATIONS", "RememberingEmbedder"]

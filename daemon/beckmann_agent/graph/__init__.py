"""Load, retrieve and trace the knowledge graph."""

"""Changes to memory files: planned, journalled, carried out and undone."""

"""A graph kept as Markdown notes, as Obsidian reads and writes them."""

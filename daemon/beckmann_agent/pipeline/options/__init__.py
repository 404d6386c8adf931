"""The options that a question or a reply gives in its own text."""

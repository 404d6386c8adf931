"""From a question to the nodes and chains that bear on it."""

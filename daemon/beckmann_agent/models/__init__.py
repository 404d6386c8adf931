"""Language models behind one protocol, and the embedder."""

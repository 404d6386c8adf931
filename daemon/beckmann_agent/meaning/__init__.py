"""Whether two texts ask or say the same thing. Embeddings find candidates; words decide."""

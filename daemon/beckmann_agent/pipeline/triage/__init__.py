"""Step 2: whether a question deserves the offer of a deep analysis, and of which kind."""

"""Words, sentences, dates and statements. Nothing here reads a user's file or calls a model."""

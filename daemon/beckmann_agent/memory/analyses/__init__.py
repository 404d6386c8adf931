"""Deep answers that are kept, and their lines in memory."""

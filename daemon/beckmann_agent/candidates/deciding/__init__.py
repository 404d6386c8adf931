"""The queue, and the author's verdicts on it."""

"""The graph author's queue of gaps."""

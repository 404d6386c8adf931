"""Local models in child processes, and lending them to other processes."""

"""Setting up a coding agent, and taking that back."""

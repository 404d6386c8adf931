"""Detection of injected instructions and secrets."""

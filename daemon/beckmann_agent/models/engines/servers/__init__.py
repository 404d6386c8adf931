"""Language models on a server, reached through the official SDKs."""

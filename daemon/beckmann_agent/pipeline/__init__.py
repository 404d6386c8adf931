"""The ten steps from a question to a result."""

"""The graph-grounded answer: code applies the method and verifies; a model only writes prose."""

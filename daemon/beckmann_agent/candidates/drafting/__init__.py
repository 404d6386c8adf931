"""What a candidate would add to the graph."""

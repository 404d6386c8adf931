"""From a question that the graph could not answer to a candidate."""

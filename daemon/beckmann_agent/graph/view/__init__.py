"""Pictures of a graph: single HTML files that work offline."""

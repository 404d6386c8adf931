"""From a setting to a graph."""

"""Measurements of quality, speed and memory. Run them with `scripts/bench`."""

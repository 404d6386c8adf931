"""Where candidates and decisions are stored."""

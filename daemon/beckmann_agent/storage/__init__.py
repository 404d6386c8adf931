"""Text decoding, durable writes, locks and SQLite."""

"""From a request to exactly one file in the outbox."""

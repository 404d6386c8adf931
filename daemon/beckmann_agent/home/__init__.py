"""One page that shows what waits, what is being worked on, and what was learned."""

"""The security audit. It reports, and changes nothing unasked."""

"""What runs in child processes. Nothing else imports it, which keeps the heavy libraries out of the daemon."""

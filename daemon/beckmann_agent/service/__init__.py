"""The daemon: watch, schedule, notify systemd, read the inbox."""

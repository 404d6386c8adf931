"""The back ends that write text."""

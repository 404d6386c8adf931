"""The context flush: conversations and transcripts written down before they are forgotten."""

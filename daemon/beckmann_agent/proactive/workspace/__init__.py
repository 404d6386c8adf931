"""The workspace: starter files, daily notes, MEMORY.md, and what of them goes into a prompt."""

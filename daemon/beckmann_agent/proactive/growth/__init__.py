"""The growth loops, each with its file in notes/areas/."""

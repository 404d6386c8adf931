"""Folders that are searched and never written: a vault, documents, other subfolders of the memory folder."""

"""The kinds of file that are read, and the limits on them."""

from pathlib import Path
from typing import Literal

Format = Literal["markdown", "text", "pdf", "docx", "html"]

FORMATS: dict[str, Format] = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "text",
    ".text": "text",
    ".pdf": "pdf",
    ".docx": "docx",
    ".html": "html",
    ".htm": "html",
}
CONVERTED: tuple[Format, ...] = ("pdf", "docx", "html")  # in a process of their own
MOST_CHARACTERS = 2_000_000  # of text, without pasted images
MOST_PAGES = 1000
MOST_SECONDS = 30
MOST_MEMORY = 1024**3  # bytes of the converting process


def format_of(path: Path | str) -> Format | None:
    return FORMATS.get(Path(path).suffix.lower())

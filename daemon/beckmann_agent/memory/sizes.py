"""How large the tiers are, without parsing anything."""

from pathlib import Path

from beckmann_agent.settings import Settings
from beckmann_agent.storage.text import UndecodableError, read_text


def line_count(path: Path) -> int:
    """Physical lines; 0 for a file that is missing or cannot be read."""
    try:
        text = read_text(path) if path.is_file() else ""
    except (UndecodableError, OSError):
        return 0
    return text.count("\n") + (not text.endswith("\n") and text != "")


def tier_sizes(settings: Settings) -> dict[str, int]:
    """Lines in `hot`, `warm`, `cold` and `corrections`, and the number of `analyses`."""
    root = settings.memory_dir

    def lines(*folders: str) -> int:
        return sum(line_count(path) for folder in folders for path in (root / folder).rglob("[!.]*.md"))

    return {
        "hot": line_count(root / "memory.md"),
        "warm": lines("projects", "domains"),
        "cold": lines("archive"),
        "corrections": line_count(root / "corrections.md"),
        "analyses": sum(1 for _ in (root / "analyses").glob("[!.]*.md")),
    }

"""How large the tiers are, without parsing anything."""

from pathlib import Path

from beckmann_agent.scope import Scope
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.text import readable_text


def line_count(path: Path) -> int:
    """Physical lines; 0 for a file that is missing or cannot be read."""
    text = readable_text(path)
    return text.count("\n") + (not text.endswith("\n") and text != "")


def tier_sizes(scope: Scope) -> dict[str, int]:
    """Lines in `hot`, `warm`, `cold` and `corrections`, and the number of `analyses`."""

    def lines(*folders: Path) -> int:
        return sum(line_count(path) for folder in folders for path in markdown_files(folder))

    return {
        "hot": line_count(scope.hot),
        "warm": lines(scope.projects, scope.domains),
        "cold": lines(scope.archive),
        "corrections": line_count(scope.corrections),
        "analyses": len(markdown_files(scope.analyses, deep=False)),
    }

"""How large the tiers are, without parsing anything."""

from beckmann_agent.scope import Scope
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.text import readable_text


def line_count(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n") and text != "")


def tier_sizes(scope: Scope) -> dict[str, int]:
    """Lines in `hot`, `warm`, `cold` and `corrections`, and the number of `analyses`."""
    files = {
        "hot": [scope.hot],
        "warm": markdown_files(scope.projects) + markdown_files(scope.domains),
        "cold": markdown_files(scope.archive),
        "corrections": [scope.corrections],
    }
    lines = {name: sum(line_count(readable_text(path, quiet=True)) for path in paths) for name, paths in files.items()}
    return lines | {"analyses": len(markdown_files(scope.analyses, deep=False))}

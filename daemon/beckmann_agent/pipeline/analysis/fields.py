"""The pieces of prose that a model is asked for."""

from dataclasses import dataclass

from beckmann_agent.pipeline.analysis.wording import PROMPTS
from beckmann_agent.storage.templates import table


@dataclass(frozen=True)
class Field:
    name: str
    wanted: str
    sentences: int  # the most that is kept, of a paragraph or of each item
    items: int = 0  # the fewest lines of a list; 0 for a paragraph
    cites: bool = False  # speaks for the graph


def fields_for(category: str) -> dict[str, Field]:
    return {
        name: Field(
            name,
            entry.get("for", {}).get(category, entry["wanted"]),
            entry["sentences"],
            entry.get("items", 0),
            entry.get("cites", False),
        )
        for name, entry in table(f"{PROMPTS}/fields.toml").items()
        if entry.get("only", category) == category
    }

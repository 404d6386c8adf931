"""What a prompt knows besides the question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

CountTokens = Callable[[str], int]


@dataclass(frozen=True)
class Background:
    identity: str = ""  # SOUL.md and USER.md
    hot: Sequence[str] = ()  # the most binding first
    conversation: str = ""
    notes: str = ""

    def fit(self, count_tokens: CountTokens, budget: int) -> tuple[str, int]:
        """The text within `budget` tokens, and how many hot entries were left out. Short parts are never cut."""
        parts = {
            "About you and the user:": self.identity.splitlines(),
            "The user's standing notes:": [f"- {' '.join(entry.split())}" for entry in self.hot],
            "Recent notes:": self.notes.splitlines(),
            "The conversation so far:": self.conversation.splitlines(),
        }
        weights = dict(zip(parts, (1, 4, 1, 4), strict=True))
        costs = {title: [count_tokens(line) + 1 for line in lines] for title, lines in parts.items() if lines}
        kept: dict[str, list[str]] = {}
        for title in sorted(costs, key=lambda title: sum(costs[title]) / weights[title]):
            share = budget * weights[title] // sum(weights[other] for other in costs if other not in kept)
            room = share - count_tokens(title) - 2
            kept[title] = []
            for line, cost in zip(parts[title], costs[title], strict=True):
                if cost <= room:
                    kept[title].append(line)
                    room -= cost
            budget -= share - room if kept[title] else 0
        text = "\n\n".join("\n".join([title, *kept[title]]) for title in parts if kept.get(title))
        return text, len(self.hot) - len(kept.get("The user's standing notes:", ()))


def cut_to_fit(text: str, count_tokens: CountTokens, budget: int) -> str:
    """The text, or its start and end where it is too long: that is where people put the question."""
    length = min(len(text), budget * 8)
    while length > 0:
        cut = text if length == len(text) else f"{text[: length // 2]}\n[…]\n{text[-(length // 2 + 1) :]}"
        if count_tokens(cut) <= budget:
            return cut
        length = length * 4 // 5
    return ""

"""The part of a prompt that is the same for every question, which a model therefore reads only once."""

from dataclasses import replace

from beckmann_agent.pipeline.notes.background import Background, CountTokens


def standing_part(background: Background, count_tokens: CountTokens, budget: int) -> tuple[str, Background]:
    """Identity and hot memory within `budget`, which must not depend on the question, and what is left to tell."""
    text, _ = Background(background.identity, background.hot).fit(count_tokens, budget)
    lines = set(text.splitlines())
    unsaid = [entry for entry in background.hot if f"- {' '.join(entry.split())}" not in lines]
    return text, replace(background, identity="", hot=unsaid)

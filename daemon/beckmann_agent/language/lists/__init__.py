"""Word rules as data: the TOML files beside this one."""

from functools import cache

from beckmann_agent.storage.templates import table


@cache
def word_set(file: str, name: str) -> frozenset[str]:
    return frozenset(table(f"language/lists/{file}.toml")[name].split())


@cache
def lines(file: str, name: str) -> list[list[str]]:
    """A list whose lines are groups, with commas between the entries."""
    text = table(f"language/lists/{file}.toml")[name]
    return [[entry.strip() for entry in line.split(",")] for line in text.strip().splitlines()]


def examples(file: str, name: str) -> list[str]:
    """A list with one text on each line."""
    return list(table(f"language/lists/{file}.toml")[name].strip().splitlines())


@cache
def by_language(file: str, name: str) -> dict[str, list[str]]:
    return {language: words.split() for language, words in table(f"language/lists/{file}.toml")[name].items()}


@cache
def stop_words(use: str) -> frozenset[str]:
    """The words that a use drops: those of its languages and those that it adds, but for those that it keeps."""
    rule = table("language/lists/stop_words.toml")[use]
    base = {word for language in rule.get("languages", ()) for word in by_language("stop_words", "base")[language]}
    return frozenset(base.union(rule.get("adds", "").split()).difference(rule.get("keeps", "").split()))

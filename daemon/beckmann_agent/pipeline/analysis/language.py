"""The language of a question, as far as a small model needs to be told."""

import re

from beckmann_agent.search.vocabulary import STOP_WORDS
from beckmann_agent.search.words import is_english, unaccented


def language_of(text: str) -> str:
    """A two-letter code, or "" when it is not English and nothing more is known."""
    if is_english(text):
        return "en"
    if re.search("[\u4e00-\u9fff]", text) and not re.search("[\u3040-\u30ff]", text):
        return "zh"
    words = set(re.findall(r"\w+", unaccented(text).casefold()))
    counts = {language: len(words & stop) for language, stop in STOP_WORDS.items()}
    if re.search("[ãõ]|ç[aoã]", text) and counts["pt"]:
        counts["pt"] += 1  # it shares most small words with Spanish
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else ""

"""Characters that a model reads and a person does not see."""

import re

_CANDIDATES = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f\u180e\u200b-\u200d\u202a-\u202e\u2060-\u2064\u2066-\u2069\u3164\ufeff\ufff9-\ufffb"
    r"\U000e0000-\U000e007f]+|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{3,}"
)
_REGION_FLAG = re.compile(r"[\U000e0061-\U000e007a]{4,6}\U000e007f")
_SPACELESS_SCRIPT = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff]")
_EMBEDDINGS = set("\u202a\u202b\u202c\u2066\u2067\u2068\u2069")


def hidden_runs(text: str) -> list[re.Match[str]]:
    """Runs of invisible characters that no script, emoji or common tool accounts for."""
    return [] if _is_plain(text) else [run for run in _CANDIDATES.finditer(text) if not _has_honest_use(run, text)]


def without_hidden(text: str) -> str:
    if _is_plain(text):
        return text
    return _CANDIDATES.sub(lambda run: run[0] if _has_honest_use(run, text) else "", text)


def _is_plain(text: str) -> bool:
    return text.isascii() and text.replace("\n", "").isprintable()


def _has_honest_use(run: re.Match[str], text: str) -> bool:
    characters = run[0]
    before, after = text[max(0, run.start() - 1) : run.start()], text[run.end() : run.end() + 1]
    if characters == "\ufeff":
        return before in ("", "\n")
    if characters in ("\u200c", "\u200d"):  # joiners shape emoji, Persian and Indic text
        return before > "\u058f"
    if characters == "\u200b":
        return bool(_SPACELESS_SCRIPT.search(before + after))
    if characters == "\u200b\u200b":  # machine translation leaves this pair after a space
        return before == " " and after.isalnum()
    if set(characters) <= _EMBEDDINGS:
        return bool(_RIGHT_TO_LEFT.search(text, max(0, run.start() - 80), run.end() + 80))
    return before == "\U0001f3f4" and bool(_REGION_FLAG.fullmatch(characters))

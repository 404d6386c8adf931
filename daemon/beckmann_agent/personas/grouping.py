"""The log's records gathered into patterns by meaning."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress

from beckmann_agent.language.statements import contradicts
from beckmann_agent.language.words import terms
from beckmann_agent.meaning.grouping import group_by_meaning, same_topic
from beckmann_agent.meaning.questions import difference
from beckmann_agent.meaning.vectors import similarity
from beckmann_agent.memory.markdown.entries import key_of
from beckmann_agent.memory.tiers.rules import PROMOTING_USES, busiest_week
from beckmann_agent.models.protocol import Embedder, EmbedderSource
from beckmann_agent.personas.draft import Draft
from beckmann_agent.personas.habits import habit_text, is_habit, question_in
from beckmann_agent.personas.log import QUESTION, Record
from beckmann_agent.personas.promotion import KEPT_OCCURRENCES, MemoryTier, Pattern

_SYNONYMOUS, _SAME_GIST, _NEAR_GIST = 0.85, 0.8, 0.7  # cosines
_FRAMING = re.compile(
    r"\b(?:i['’]d|i|me|my|your?|a|an|the|in|as|to|for|be|am|when|then|please|always|rather|should"
    r"|prefer|like|love|want|use|keep|give|make)\b|[.,!]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Groups:
    statements: list[list[Record]]  # rephrasings of one statement
    questions: list[tuple[str, list[Record]]]  # with the id of their habit, if they have one


def grouped(records: Sequence[Record], patterns: Sequence[Pattern], embedder: EmbedderSource) -> Groups:
    """This may wait for a model, so it runs before the memory lock is taken."""
    texts = {pattern.id: pattern.description for pattern in patterns}
    told = [record for record in records if record.kind != QUESTION and record.id in texts]
    asked = [record for record in records if record.kind == QUESTION and record.text]
    habits = [pattern for pattern in patterns if is_habit(pattern.description)]
    statements, questions = [], []
    if len({record.id for record in told}) > 1:
        for group in _gathered([texts[record.id] for record in told], embedder()):
            statements.append([told[at] for at in group])
    if asked and (habits or len(asked) >= PROMOTING_USES):
        wordings = [*(question_in(habit.description) for habit in habits), *(record.text for record in asked)]
        for group in group_by_meaning(wordings, embedder()):
            name = habits[group[0]].id if group[0] < len(habits) else ""
            questions.append((name, [asked[at - len(habits)] for at in group if at >= len(habits)]))
    return Groups(statements, [(name, group) for name, group in questions if group])


def count_in(draft: Draft, groups: Groups) -> None:
    """Each group's records become occurrences of one pattern. Other wordings stay as they are."""
    slug = draft.slug
    for group in groups.statements:
        wordings = [p for name in dict.fromkeys(r.id for r in group) if (p := draft.get_pattern(slug, name))]
        if len(wordings) > 1:
            chosen = max(reversed(wordings), key=lambda p: (p.tier == MemoryTier.HOT, len(p.occurrences)))
            draft.save_pattern(_with_occurrences(chosen, (record.at for record in group)))
    for name, group in groups.questions:
        moments, text = [record.at for record in group], habit_text(group[0].text)
        name = name or f"asks-{key_of(text)[:8]}"
        if habit := draft.get_pattern(slug, name):
            draft.save_pattern(_with_occurrences(habit, moments))
        elif draft.last_in_history(name):  # someone has deleted it
            continue
        elif busiest_week(map(datetime.timestamp, moments), draft.now, draft.tiers.policy.hot_days) >= PROMOTING_USES:
            draft.save_pattern(Pattern(name, slug, text, specificity=0, occurrences=moments[-KEPT_OCCURRENCES:]))


def _gathered(texts: Sequence[str], embedder: Embedder) -> list[list[int]]:
    """Each group forms around the wording that most others rephrase, whichever was said first."""
    wordings = list(dict.fromkeys(texts))
    rows = embedder.embed([_gist(text) for text in wordings])
    followers = {
        text: sum(_rephrases(text, other, embedder) for other in compress(wordings, rows @ row >= _NEAR_GIST))
        for text, row in zip(wordings, rows, strict=True)
    }
    order = sorted(range(len(texts)), key=lambda at: -followers[texts[at]])
    groups = group_by_meaning([texts[at] for at in order], embedder, _rephrases)
    return [sorted(order[at] for at in group) for group in groups]


def _rephrases(a: str, b: str, embedder: Embedder) -> bool:
    if a == b:
        return True
    if contradicts(a, b) or difference(a, b, embedder) in ("number", "negation", "direction"):
        return False
    gists = _gist(a), _gist(b)
    # "I like tea" and "I like coffee" share a topic, and are two preferences.
    first, second = terms(a), terms(b)
    if len(first) == len(second) and sum(x != y for x, y in zip(first, second, strict=True)) == 1:
        return embedder.semantic and similarity(*gists, embedder) >= _SYNONYMOUS
    if not embedder.semantic:
        return same_topic(a, b, embedder)
    closeness = similarity(*gists, embedder)
    fewer, more = sorted((set(terms(gist)) for gist in gists), key=len)
    if len(fewer) > 1 and fewer <= more:  # "window seats" and "book a window seat"
        return closeness >= _NEAR_GIST
    return closeness >= _SAME_GIST or (closeness >= _NEAR_GIST and same_topic(a, b, embedder))


def _gist(text: str) -> str:
    """Without the words that any preference may be put in, which make unlike ones look alike and like ones unlike."""
    return " ".join(_FRAMING.sub("", text).lower().split()) or text


def _with_occurrences(pattern: Pattern, moments: Iterable[datetime]) -> Pattern:
    """A record that an earlier review has counted is not counted again."""
    merged = sorted((Counter(pattern.occurrences) | Counter(moments)).elements())[-KEPT_OCCURRENCES:]
    return replace(pattern, occurrences=merged)

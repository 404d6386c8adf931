"""What the reader is shown of a note: the sentence that matches, its neighbours, its heading and its day."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

from beckmann_agent.language.dates import Mention, Period, anchored, dates, mentions, spoken
from beckmann_agent.language.sentences import is_question, sentences, unwrapped
from beckmann_agent.language.words import term_set
from beckmann_agent.memory.markdown.entries import statement
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.search.records import Hit
from beckmann_agent.storage.markup import shorten

MESSAGE = "message"  # the tier of what stands in the question or earlier in its thread, and in no file
NARROW, USUAL, WIDE = 170, 280, 900  # bytes of UTF-8; four come to about a token in any script
DAYS_TO_REPORT = 7  # things are also written down a little later
_LONGEST_SENTENCE = 480
_MOST_SENTENCES = 12  # of one entry, that are compared with the question by meaning
_SPEAKER = re.compile(r"[*_]*([^\W\d_][\w .'’-]{0,30}?)[*_]*:[*_]* ")
_OF_NO_SUBJECT = re.compile(r"(?:user|memory|notes?|exchanges|from \S+\.md:?|thread .*)", re.IGNORECASE)


@dataclass(frozen=True)
class Excerpt:
    hit: Hit
    parts: Sequence[str]  # its sentences
    scores: Sequence[float]  # how well each matches the question
    width: int = field(default=USUAL, compare=False)

    @cached_property
    def written(self) -> str:
        """Grows from the best sentence to the better of its neighbours, while there is room."""
        sizes, kept = [len(part.encode(errors="replace")) for part in self.parts], {self._best}
        while fitting := [
            at
            for at in (max(kept) + 1, min(kept) - 1)
            if 0 <= at < len(sizes) and sizes[at] + sum(sizes[each] for each in kept) <= self.width
        ]:
            kept.add(max(fitting, key=self.scores.__getitem__))
        text = " ".join(self.parts[at] for at in sorted(kept))
        if (speaker := _SPEAKER.match(_plain(self.hit))) and not text.startswith(speaker[0]):
            text = f"{speaker[1]}: {text}"
        return text.removeprefix("User: ")

    @cached_property
    def text(self) -> str:
        return _anchored(self.hit, self.written)

    @cached_property
    def core(self) -> str:
        return self.parts[self._best].removeprefix("User: ")

    @property
    def _best(self) -> int:
        return max(range(len(self.parts)), key=self.scores.__getitem__)

    def without_questions(self) -> "Excerpt | None":
        """To ask whether one has a thing does not say so."""
        kept = [at for at, part in enumerate(self.parts) if not is_question(part)]
        return (
            replace(self, parts=[self.parts[at] for at in kept], scores=[self.scores[at] for at in kept])
            if kept
            else None
        )

    def at(self, width: int) -> "Excerpt":
        return replace(self, width=width)

    @property
    def day(self) -> date | None:
        """None for a line that was already there when its file was first read."""
        return self.hit.date if self.hit.dated or self.hit.watched else None

    @property
    def age(self) -> tuple[bool, date, str, int]:
        """Sorts the oldest first."""
        return not self.hit.superseded, self.day or date.min, self.hit.file, self.hit.line

    @property
    def is_pasted(self) -> bool:
        return self.hit.tier == MESSAGE and not self.day

    @property
    def speaker(self) -> str:
        return found[1] if (found := _SPEAKER.match(self.hit.text)) else ""

    @property
    def place(self) -> tuple[str, int, str]:
        return self.hit.file, self.hit.line, self.hit.text

    @cached_property
    def topic(self) -> str:
        """Its project, its first heading and its last, but for those that are dates."""
        titles = [title for title in self.hit.context.split(" › ") if title and " | " not in title]
        titles = [title for title in titles if not _OF_NO_SUBJECT.fullmatch(title) and not self._is_date(title)]
        topic = ", ".join(dict.fromkeys(shorten(title, 50) for title in titles[:1] + titles[-1:]))
        project = self.hit.project or ""
        return topic if term_set(project) <= term_set(f"{topic} {self.text}") else f"{project}, {topic}".strip(", ")

    @cached_property
    def told(self) -> str:
        return f"{self.topic}: {self.text}" if self.topic else self.text

    @cached_property
    def terms(self) -> frozenset[str]:
        return term_set(self.told)

    def has_only_its_speaker(self, asked: frozenset[str]) -> bool:
        """Every line of Rosa's has "Rosa", whatever it is about."""
        return frozenset() < asked & self.terms <= term_set(self.speaker) < asked

    def shown(self, today: date) -> str:
        day = f"({spoken(self.day, today=today)}) " if self.day and self.hit.dated else ""
        return f"{day}{'(outdated) ' * self.hit.superseded}{self.told}"

    def mentioned(self, text: str | None = None) -> list[Mention]:
        """The dates in it, or in a part of it."""
        text = self.written if text is None else text
        return mentions(text, self.hit.date) if self.hit.date else dates(text)

    def periods(self) -> list[Period]:
        return [*(each.period for each in self.mentioned()), *([Period.of(self.day)] if self.day else [])]

    def is_of(self, period: Period) -> bool:
        return any(days.first <= period.last and days.last >= period.first for days in self.periods())

    def may_tell_of(self, period: Period) -> bool:
        return not self.periods() or self.is_of(replace(period, last=period.last + DAYS_TO_REPORT))

    def _is_date(self, title: str) -> bool:
        return any(each.end - each.start > len(title) / 3 for each in self.mentioned(title))


def excerpts(hits: Sequence[Hit], query: str, embedder: Embedder) -> list[Excerpt]:
    parts = [_candidates(hit, query) for hit in hits]
    compared = list(dict.fromkeys(sentence for each in parts if len(each) > 1 for sentence in each))
    closeness = dict.fromkeys(compared, 0.0)
    if compared and embedder.semantic:
        vectors = embedder.embed([query, *compared])
        closeness = dict(zip(compared, map(float, vectors[1:] @ vectors[0]), strict=True))
    asked = term_set(query)

    def score(sentence: str) -> float:
        shared = len(asked & term_set(sentence)) / max(len(asked), 1)
        return closeness.get(sentence, 0.0) + shared - 0.3 * is_question(sentence)

    return [Excerpt(hit, each, [*map(score, each)]) for hit, each in zip(hits, parts, strict=True)]


def whole(hit: Hit) -> Excerpt:
    return Excerpt(hit, [shorten(_plain(hit), WIDE)], [0.0])


def _plain(hit: Hit) -> str:
    """A table's row is told with the name of each column."""
    header, cells = hit.context.rpartition(" › ")[2].split(" | "), hit.text.split(" | ")
    if len(header) > 1 and len(cells) <= len(header):
        return "; ".join(f"{name}: {cell}" for name, cell in zip(header, cells, strict=False) if cell.strip("| "))
    return statement(hit.text).replace("**", "")


def _candidates(hit: Hit, query: str) -> list[str]:
    """The entry's sentences; of a very long one, those around the piece that the search found."""
    text = _plain(hit)
    found = [shorten(sentence, _LONGEST_SENTENCE) for sentence in sentences(unwrapped(text))] or [text]
    if len(found) <= _MOST_SENTENCES:
        return found
    asked = term_set(query)
    best = max(range(len(found)), key=lambda at: (found[at] in hit.part, len(asked & term_set(found[at]))))
    start = max(0, min(best - _MOST_SENTENCES // 2, len(found) - _MOST_SENTENCES))
    return found[start : start + _MOST_SENTENCES]


def _anchored(hit: Hit, text: str) -> str:
    """With the date after each "tomorrow"."""
    if not hit.date or not (hit.dated or hit.watched):
        return text
    return anchored(text, hit.date).replace(f" ({spoken(hit.date)})", "")  # its own day stands before it

"""Whether a later statement changes what an earlier one said. `scripts/bench corrections` measures this.

The encoders find statements that are about one matter and disagree. They cannot tell "I work at A", "I work at B" from
"I speak A", "I speak B", so only the language model's word retires a line.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from enum import IntEnum

from loguru import logger

from beckmann_agent.language.amounts import amounts, numbers
from beckmann_agent.language.messages import is_about_the_past
from beckmann_agent.language.names import names
from beckmann_agent.language.statements import contradicts, repeats, replaces
from beckmann_agent.language.surface import PAUSE, all_tokens
from beckmann_agent.language.words import changed_span, is_english, term_set, terms
from beckmann_agent.models.forms import leaning
from beckmann_agent.models.protocol import (
    Embedder,
    EmbedderSource,
    LanguageModel,
    ModelUnavailableError,
    Prompt,
    Verifier,
    VerifierSource,
)
from beckmann_agent.storage.markup import one_line, shorten
from beckmann_agent.storage.templates import table

_READ, _RELATED, _CLOSE = 0.1, 0.3, 0.5  # cosines: the model is asked, may retire a line, and is heard even if unsure
_ONE_MATTER = 0.33
_ONE_MATTER_UNVERIFIED = 0.68
_OPPOSED = 2.0  # the verifier's score for a contradiction, above its next best, both ways
# Levels of `exclusion`. Among real notes, much below `_CLEAR` is noise unless the two are known to be on one matter.
_FAINT, LIKELY, _CLEAR, _SURE = -1.5, 1.5, 7.0, 10.0
_MOST_READ, _FAR_READ = 4, 2  # statements that the language model reads; of those not `_RELATED`, fewer
_LONGEST = 300  # characters of each
_REMEMBERED = 256


class Verdict(IntEnum):
    STANDS = 0
    UNSURE = 1
    REPLACED = 2


def differ(earlier: str, later: str, embedder: Embedder, verifier: Verifier | None) -> bool:
    """Whether they give different values for one matter. Good for putting notes in order, and not for hiding one."""
    if repeats(earlier, later):
        return False
    if replaces(later, earlier) or contradicts(earlier, later):
        return True
    if not embedder.semantic or has_other_subject(earlier, later):
        return False
    try:
        (closeness,) = _closeness([earlier], later, embedder)
        if closeness < _ONE_MATTER:
            return False
        opposed = _has_new_amount(earlier, later) or _opposed(earlier, later, verifier)
    except ModelUnavailableError:
        return False
    return closeness >= _ONE_MATTER_UNVERIFIED and _same_frame(earlier, later) if opposed is None else opposed


def has_other_subject(a: str, b: str) -> bool:
    """Two sentences of one build that differ in two places: "*Anna* lives in *Rome*", "*Ben* lives in *Oslo*"."""
    first, second = _words(a), _words(b)
    steps = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    swaps = [(first[i:j], second[k:end]) for kind, i, j, k, end in steps if kind == "replace"]
    if any(kind in ("insert", "delete") for kind, *_ in steps) or any(abs(len(x) - len(y)) > 1 for x, y in swaps):
        return False
    said = [(term_set(" ".join(x)), term_set(" ".join(y))) for x, y in swaps]
    return sum(bool(x - term_set(b) and y - term_set(a)) for x, y in said) >= 2


@dataclass(frozen=True)
class Judge:
    """With whatever models there are. Without the language model nothing is ever `REPLACED`."""

    embedder: EmbedderSource
    verifier: VerifierSource
    language: Callable[[], LanguageModel | None]
    flagged: Callable[[str], bool]  # such a text goes into no prompt
    _read: dict[int, float] = field(default_factory=dict)  # a message is judged to tell what it is, then to act

    def verdicts(self, earlier: Sequence[str], correction: str) -> list[Verdict]:
        """What becomes of each statement. This may wait for a model, so hold no lock."""
        if not earlier:
            return []
        try:
            embedder = self.embedder()
            closeness = _closeness(earlier, correction, embedder)
        except ModelUnavailableError as error:
            logger.warning("A correction is compared by its words alone: {}", error)
            return [Verdict(_same_frame(text, correction)) for text in earlier]
        near = {text: score for text, score in zip(earlier, closeness, strict=True) if score >= _READ}
        near |= {text: 1.0 for text in earlier if contradicts(text, correction)}
        ranked = sorted(near, key=near.__getitem__, reverse=True)
        first = {
            text: near[text] for text in ranked[:_MOST_READ] if near[text] >= _RELATED or text in ranked[:_FAR_READ]
        }
        found = self._read_by_model(first, correction)
        rest = [text for text in (ranked if embedder.semantic else earlier) if text not in found]
        found |= {text: self._guess(text, correction, embedder) for text in rest}
        return [found.get(text, Verdict.STANDS) for text in earlier]

    def _read_by_model(self, near: dict[str, float], new: str) -> dict[str, Verdict]:
        """`near` has each statement's cosine, the closest first. A clear case silences the weaker ones."""
        odds = {old: found for old in near if (found := self._odds(old, new)) is not None}
        best = max(odds.values(), default=0.0)
        least = _SURE if best >= _SURE else _CLEAR
        verdicts = {
            old: self._verdict(old, new, odds[old], near[old]) if odds[old] >= least else Verdict.STANDS for old in odds
        }
        if best < _CLEAR:  # the user did say that something is wrong
            close = [
                old for old in odds if near[old] >= _CLOSE and odds[old] >= _FAINT and not has_other_subject(old, new)
            ]
            verdicts |= dict.fromkeys(close[:1], Verdict.UNSURE)
        return verdicts

    def _verdict(self, old: str, new: str, odds: float, closeness: float) -> Verdict:
        if odds >= _SURE and closeness >= _RELATED and not has_other_subject(old, new):
            with suppress(ModelUnavailableError):
                if _opposed(old, new, self.verifier()) is not False:
                    return Verdict.REPLACED
        return Verdict.UNSURE

    def _odds(self, old: str, new: str) -> float | None:
        model = None if self.flagged(old) or self.flagged(new) else self.language()
        if model is None:
            return None
        if (known := self._read.get(pair := hash((old, new)))) is None:
            try:
                known = exclusion(model, old, new)
            except ModelUnavailableError as error:
                logger.warning("A correction is judged without the language model: {}", error)
                return None
            if len(self._read) >= _REMEMBERED:
                self._read.clear()
            self._read[pair] = known
        return known

    def _guess(self, old: str, new: str, embedder: Embedder) -> Verdict:
        if not embedder.semantic:
            return Verdict(differ(old, new, embedder, None) or _same_frame(old, new))
        return Verdict(differ(old, new, embedder, self.verifier()))


def exclusion(model: LanguageModel, old: str, new: str) -> float:
    """The log odds that they cannot both be true, summed over two ways of asking."""
    odds = []
    for asked in table("meaning/changes.toml").values():
        user = asked["user"].format(old=_sentence(old), new=_sentence(new))
        odds.append(leaning(model, Prompt(asked["system"].strip(), user, 0, impersonal=True), *asked["options"]))
        if odds[0] == -math.inf:
            return -math.inf
    return _CLEAR if odds == [math.inf, -math.inf] else sum(odds)  # a server that says both


def _closeness(earlier: Sequence[str], later: str, embedder: Embedder) -> list[float]:
    vectors = embedder.embed([later, *earlier])
    return [float(score) for score in vectors[1:] @ vectors[0]]


def _opposed(a: str, b: str, verifier: Verifier | None) -> bool | None:
    """None where the verifier cannot say. It takes $900 for $950, so figures are compared here."""
    if numbers(a) - numbers(b) and numbers(b) - numbers(a) and _same_frame(a, b):
        return True
    if verifier is None or not is_english(f"{a} {b}"):
        return None
    ways = verifier.both_ways(_sentence(a), _sentence(b))
    return all(way.contradiction - max(way.neutral, way.entailment) >= _OPPOSED for way in ways)


def _has_new_amount(earlier: str, later: str) -> bool:
    """ "Rent is 900 euros", "The landlord raised the rent to 980 euros"; and not someone else's rent."""
    old, new = ({(each.measure, each.value) for each in amounts(text) if each.measure} for text in (earlier, later))
    changed = any(measure == other for measure, _ in old - new for other, _ in new - old)
    subject, strangers = set(terms(earlier)[:1]), term_set(" ".join(names(later))) - term_set(earlier)
    return changed and subject <= term_set(later) and not strangers and not is_about_the_past(earlier)


def _same_frame(a: str, b: str) -> bool:
    """The same words, but for one stretch."""
    first = _words(a)
    before, old, new = changed_span(first, _words(b))
    frame = (*before, *first[len(before) + len(old) :])
    return bool(old and new and len(frame) >= max(len(old), len(new)) and term_set(" ".join(frame))) and not (
        has_other_subject(a, b)
    )


def _words(text: str) -> tuple[str, ...]:
    return tuple(token for token in all_tokens(text[:_LONGEST]) if token != PAUSE)


def _sentence(text: str) -> str:
    text = shorten(one_line(text), _LONGEST)
    return text[:1].upper() + text[1:]

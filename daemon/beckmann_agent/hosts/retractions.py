"""Which earlier notes a sentence takes back, by its words alone: a hook may call no language model to judge."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from beckmann_agent.language.messages import is_negated
from beckmann_agent.language.statements import read_claim, replaces
from beckmann_agent.language.words import term_set
from beckmann_agent.memory.markdown.entries import statement
from beckmann_agent.memory.rivals import Rival
from beckmann_agent.memory.tiers.policy import Filed
from beckmann_agent.memory.tiers.tiers import Tiers

_THING = r"(?: the| an?)? ([\w.+#@/-]*[\w+#])"
_DROPPED = re.compile(
    rf"\b(?:(?:don['’]?t|do not|never|stop|no longer) us(?:e|ing)|scrap|ditch|dropp(?:ed|ing)|(?<=, )never){_THING}",
    re.I,
)
_CHOSEN = re.compile(
    r"(?<!n't )(?<!nt )(?<!not )(?<!never )(?<!stop )(?<!longer )\b(?:use|using|(?:go(?:ing)?|stick(?:ing)?) with|chose"
    rf"|picked|prefer|(?:switch|mov)\w+(?: from \S+)? to){_THING}",
    re.IGNORECASE,
)
_PURPOSE = re.compile(r"\bfor ([^,.;]+)", re.IGNORECASE)


def outdates(later: str, earlier: str) -> bool:
    """ "Use pnpm, not npm" outdates "We use npm", and not "Publish to npm on Fridays"."""
    if _gives_up(later, earlier):
        return True
    new, old = term_set(later), term_set(earlier)
    if read_claim(later).rejected and (len(new & old) * 2 <= len(old) or is_negated(earlier)):
        return False
    return bool(new & old) and _share_a_purpose(later, earlier) and replaces(later, earlier)


@dataclass(frozen=True)
class Retractions:
    """The rivals of a capture. `beside` is the rest of its message, where "Scrap Redis." may stand."""

    beside: Sequence[str] = ()

    def of(self, tiers: Tiers, text: str, home: str, peers: Iterable[Filed], today: date) -> list[Rival]:
        return [
            Rival(path, entry, said, retires=tiers.policy.retires_unasked(entry, False) and not entry.confirmed)
            for path, entry in peers
            if not entry.tentative
            if outdates(text, said := statement(entry.text)) or any(_gives_up(each, said) for each in self.beside)
        ]


def _gives_up(later: str, earlier: str) -> bool:
    """It drops by name what the earlier one chose, and not for another purpose."""
    chosen = [*filter(None, map(term_set, _CHOSEN.findall(earlier)))]
    dropped = [*read_claim(later).rejected, *map(term_set, _DROPPED.findall(later))] if chosen else []
    return any(thing <= gone for thing in chosen for gone in dropped) and _share_a_purpose(later, earlier)


def _share_a_purpose(later: str, earlier: str) -> bool:
    """Or one of them names none."""
    new, old = (term_set(" ".join(_PURPOSE.findall(text))) for text in (later, earlier))
    return bool(new & old or not (new and old))

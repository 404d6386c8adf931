"""Lines of hot memory that an analysis contradicts. A false alarm accuses the user, so precision comes first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from beckmann_agent.language.words import terms
from beckmann_agent.meaning.statements import contradicts
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.pipeline.analysis.checks import Prose
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.text import plain, sentences

_NEGATION = re.compile(
    r"\b(?:not(?! only| just)|no|never|cannot|nothing|neither|false|wrong|myth|nicht|kein\w*|nie|não|nunca)\b|n['’]t\b"
    r"|不是|并非|不会|没有",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[,;:()，；—–]| - |\b(?:but|because|and(?= (?:not|it|is|has|does)\b))\b", re.IGNORECASE)
_IDLE = frozenset(terms("really actually definitely certainly merely simply just mere kind sort think believe true"))


@dataclass(frozen=True)
class _Claim:
    subject: frozenset[str]  # a note must name all of it
    text: str


def find_conflicts(
    hot: Sequence[str], dossier: Dossier, prose: Mapping[str, Prose], embedder: Embedder, disputed: str = ""
) -> list[str]:
    """`disputed` is a model's quotation of the notes that it disagrees with; only real, related notes count."""
    notes = [line for line in hot if "#beckmann" not in line]
    if not notes:
        return []
    claims = [(claim, frozenset(terms(claim.text)) | claim.subject) for claim in _claims(dossier, prose)]
    topic = frozenset().union(*(words for _, words in claims))
    quoted = set(terms(disputed))
    found = []
    for note in notes:
        words = set(terms(note))
        near = [claim for claim, said in claims if claim.subject <= words and len(words & said) >= 2]
        named = bool(words & topic) and len(words & quoted) >= 0.8 * len(words)
        if named or any(_denies(note, claim) or contradicts(note, claim.text, embedder) for claim in near):
            found.append(note)
    return found


def _claims(dossier: Dossier, prose: Mapping[str, Prose]) -> Iterator[_Claim]:
    for node in dossier.first(5):
        subject = frozenset(terms(node.label.partition("(")[0]))
        said = [*sentences(node.description)[:4], *([f"{node.label} is {node.type}"] if node.type else [])]
        yield from (_Claim(subject, text) for text in said)
    for edge in dossier.edges:
        start, end = dossier.nodes[edge.subject].label, dossier.nodes[edge.object].label
        yield _Claim(frozenset(terms(start)), f"{start} {edge.predicate} {end}")
    for text in (*prose.get("account", ()), *prose.get("insight", ())):
        yield from (_Claim(frozenset(), sentence) for sentence in sentences(plain(text)))


def _denies(note: str, claim: _Claim) -> bool:
    """Whether a clause of the note says what a clause of the claim says, with the opposite sign."""
    fewest = 2 if claim.subject else 3
    for noted, note_negated in _clauses(note, claim.subject):
        for claimed, claim_negated in _clauses(claim.text, claim.subject):
            shared = len(noted & claimed)
            if note_negated != claim_negated and shared >= fewest and shared >= len(noted) * 2 / 3:
                return True
    return False


def _clauses(text: str, subject: frozenset[str]) -> Iterator[tuple[set[str], bool]]:
    for clause in _CLAUSE.split(text):
        yield set(terms(_NEGATION.sub(" ", clause))) - subject - _IDLE, bool(_NEGATION.search(clause))

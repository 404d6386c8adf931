"""Lines of hot memory that an analysis contradicts. A false alarm accuses the user, so precision comes first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.statements import contradicts, denies
from beckmann_agent.language.words import terms
from beckmann_agent.pipeline.analysis.checks import Prose
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.text import plain
from beckmann_agent.storage.markup import one_line


@dataclass(frozen=True)
class _Claim:
    subject: frozenset[str]  # a note must name all of it
    text: str


def find_conflicts(hot: Sequence[str], dossier: Dossier, prose: Mapping[str, Prose], disputed: str = "") -> list[str]:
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
        if named or any(denies(note, claim.text, claim.subject) or contradicts(note, claim.text) for claim in near):
            found.append(note)
    return found


def _claims(dossier: Dossier, prose: Mapping[str, Prose]) -> Iterator[_Claim]:
    for node in dossier.first(5):
        subject = frozenset(terms(node.label.partition("(")[0]))
        said = [*sentences(one_line(node.description))[:4], *([f"{node.label} is {node.type}"] if node.type else [])]
        yield from (_Claim(subject, text) for text in said)
    for edge in dossier.edges:
        start, end = dossier.nodes[edge.subject].label, dossier.nodes[edge.object].label
        yield _Claim(frozenset(terms(start)), f"{start} {edge.predicate} {end}")
    for text in (*prose.get("account", ()), *prose.get("insight", ())):
        yield from (_Claim(frozenset(), sentence) for sentence in sentences(plain(text)))

"""Lines of hot memory that an analysis contradicts. A false alarm accuses the user, so precision comes first."""

from collections.abc import Iterator, Mapping, Sequence

from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.statements import contradicts, denies
from beckmann_agent.language.words import term_set
from beckmann_agent.pipeline.analysis.checks import Prose
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.wording import plain
from beckmann_agent.storage.markup import one_line


def find_conflicts(hot: Sequence[str], dossier: Dossier, prose: Mapping[str, Prose], disputed: str = "") -> list[str]:
    """`disputed` is a model's quotation of the notes that it disagrees with; only real, related notes count."""
    notes = [line for line in hot if "#beckmann" not in line]
    if not notes:
        return []
    claims = [(text, subject, term_set(text) | subject) for text, subject in _claims(dossier, prose)]
    topic = {word for _, _, said in claims for word in said}
    found = []
    for note in notes:
        words = term_set(note)
        near = [(text, subject) for text, subject, said in claims if subject <= words and len(words & said) >= 2]
        named = bool(words & topic) and len(words & term_set(disputed)) >= 0.8 * len(words)
        if named or any(denies(note, text, subject) or contradicts(note, text) for text, subject in near):
            found.append(note)
    return found


def _claims(dossier: Dossier, prose: Mapping[str, Prose]) -> Iterator[tuple[str, frozenset[str]]]:
    """Each with the terms of its subject, all of which a note must name."""
    for node in dossier.first(5):
        said = [*sentences(one_line(node.description))[:4], *([f"{node.label} is {node.type}"] if node.type else [])]
        yield from ((text, term_set(node.label.partition("(")[0])) for text in said)
    for edge in dossier.edges:
        start, end = dossier.nodes[edge.subject].label, dossier.nodes[edge.object].label
        yield f"{start} {edge.predicate} {end}", term_set(start)
    for text in (*prose.get("account", ()), *prose.get("insight", ())):
        yield from ((sentence, frozenset()) for sentence in sentences(plain(text)))

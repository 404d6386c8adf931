"""The lines that go to memory. Other agents obey that memory, so code builds them from verified parts."""

from collections.abc import Mapping
from dataclasses import dataclass

from beckmann_agent.language.sentences import sentences
from beckmann_agent.pipeline.analysis.checks import Prose
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.forgery import gives_orders
from beckmann_agent.pipeline.analysis.own_words import key_link
from beckmann_agent.pipeline.analysis.text import gist, plain
from beckmann_agent.pipeline.analysis.wording import listed, phrase
from beckmann_agent.storage.markup import shorten

LINE = 300  # characters


@dataclass(frozen=True)
class Reflection:
    key_insight: str
    new_level: str
    reflection: str
    lesson: str


def reflect(dossier: Dossier, prose: Mapping[str, Prose]) -> Reflection:
    edge = key_link(dossier)
    chain = next((chain for chain in (*dossier.onward, *dossier.chains) if edge in chain), [])
    names = [_name(node.id) for node in dossier.first(3)] or ["no node"]
    values = {
        "question": _name(shorten(dossier.question, 120)),
        "node": names[0],
        "nodes": listed(names),
        "link": f"{_name(edge.subject)} {plain(edge.predicate)} {_name(edge.object)}" if edge else "",
        "start": _name(chain[0].subject) if chain else "",
        "end": _name(chain[-1].object) if chain else "",
    }
    suffix = "" if edge else "_bare"
    written_level = _statement(prose.get("level")) or _statement(prose.get("questions"))
    return Reflection(
        key_insight=_insight(dossier, prose) or phrase("record.linked" if edge else "record.bare", **values),
        new_level=written_level or phrase(f"record.level{suffix}", **values),
        reflection=phrase(f"record.reflection{suffix}", **values),
        lesson=phrase(f"record.lesson{suffix}", **values),
    )


def _insight(dossier: Dossier, prose: Mapping[str, Prose]) -> str:
    if written := _statement(prose.get("insight")) or _statement(prose.get("account")):
        return written if "the graph" in written.casefold() else phrase("record.attributed", text=written)
    lead = dossier.lead
    if lead and (described := _statement((lead.description,))):
        return phrase("record.described", node=_name(lead.id), text=described)
    return ""


def _statement(prose: Prose | None) -> str:
    line = gist(plain(prose[0]), LINE) if prose else ""
    return "" if any(map(gives_orders, sentences(line))) else line


def _name(text: str) -> str:
    return f"“{plain(text)}”"

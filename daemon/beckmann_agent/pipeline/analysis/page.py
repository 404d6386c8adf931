"""The verdict and the six sections, sent to the reader in order as soon as their prose is settled."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.words import term_set
from beckmann_agent.models.protocol import OnText, VerifierSource
from beckmann_agent.outbox.deep_page import HEADING
from beckmann_agent.pipeline.analysis import own_words
from beckmann_agent.pipeline.analysis.case import Note
from beckmann_agent.pipeline.analysis.checks import Prose, Verifier, fields_for
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.entailment import PADDING, Support
from beckmann_agent.pipeline.analysis.graph_sections import limits, node_list, reasoning_path
from beckmann_agent.pipeline.analysis.wording import quoted
from beckmann_agent.search.records import unit_of
from beckmann_agent.storage.markup import inline

# The time that the prompts allow for an outside test.
_TO_TEST = {"dead_end": timedelta(weeks=6), "follow_up": timedelta(weeks=6), "forecast": timedelta(days=365)}
_WAYS = ("paradox", "epistemological")
_WORDS_OF_A_USED_NOTE = 2


class Page:
    """A writer settles each field once, with verified prose or with nothing; `finish` adds the last sections."""

    def __init__(self, dossier: Dossier, verifier: VerifierSource, on_text: OnText | None = None) -> None:
        self.dossier = dossier
        self.fields = fields_for(dossier)
        self.support = Support(dossier, verifier)
        self.verifier = Verifier(dossier, self.support)
        self.prose: dict[str, Prose] = {}
        self.originals: dict[str, str] = {}  # what was verified, by its translation
        self.notes: list[Note] = []  # those that the prose draws on
        self.markdown = ""
        self._on_text = on_text
        self._foretold = ""
        parts: dict[str, Callable[[], str]] = {
            "verdict": self._verdict,
            "framing": lambda: _section("Problem framing", self._text("framing") or own_words.framing(dossier)),
            "why": self._nodes_and_path,
            "account": self._account,
            "established": lambda: self._paragraph("established"),
            "evidence": lambda: self._paragraph("evidence"),
            "shortcut": lambda: self._paragraph("shortcut"),
            "way": self._way,
            "branches": self._branches,
            "options": lambda: self._list("alternatives" if dossier.form == "post_mortem" else "options", "options"),
            "step": lambda: self._paragraph("step"),
            "check": self._check,
        }
        self._waiting = [(name, render) for name, render in parts.items() if name in self.fields]
        self._send(HEADING)

    @property
    def unsettled(self) -> list[str]:
        return [name for name in self.fields if name not in self.prose]

    @property
    def reasons(self) -> list[str]:
        return [*self.prose["why"], *self.dossier.case.reasons]

    def foretell(self, text: str) -> None:
        """Send the start of the verdict ahead of the rest."""
        self._foretold = inline(text)
        self._send(self._foretold)

    def settle(self, name: str, prose: Prose = ()) -> None:
        self.prose[name] = prose
        self.verifier.accept(prose)
        while self._waiting and self._waiting[0][0] in self.prose:
            self._send(self._waiting.pop(0)[1]())

    def finish(self, conflicts: Sequence[str], notices: Sequence[str]) -> None:
        for name in self.unsettled:
            self.settle(name)
        phrase, self.notes = self.dossier.phrase, self._notes_used()
        cited = [
            phrase(f"own.{unit_of(n.path)}", text=quoted(n.text, 400), file=n.file, line=n.line) for n in self.notes
        ]
        self._send(self._items("notes", cited))
        if conflicts:
            notes = " ".join(quoted(line, 200) for line in conflicts[:3])
            self._send(self._labelled("conflict", phrase("own.conflict", notes=notes)))
        found = [self._text("unseen"), *limits(self.dossier), *map(inline, notices)]
        self._send(_section("Confidence and limits", _bullets([*filter(None, found)])))
        questions = [*map(inline, self.prose["questions"])]
        questions = questions if questions or self.prose["level"] else own_words.onward(self.dossier)
        self._send(_section("New questions opened", self._paragraph("level") + _bullets(questions)).rstrip() + "\n")

    def _send(self, text: str) -> None:
        self.markdown += text
        if text and self._on_text:
            self._on_text(text)

    def _text(self, name: str) -> str:
        return inline(" ".join(self.prose.get(name, ())))

    def _verdict(self) -> str:
        if self._foretold:
            return f" {inline(' '.join(self.prose['verdict'][1:]))}".rstrip() + "\n\n"
        return f"{self._text('verdict') or self._text('insight') or own_words.verdict(self.dossier)}\n\n"

    def _nodes_and_path(self) -> str:
        nodes = node_list(self.dossier, self.reasons) or self.dossier.phrase("own.nothing")
        path = reasoning_path(self.dossier)
        return f"{_section('Relevant graph nodes used:', nodes)}{_section('Reasoning path', path)}**Answer**\n\n"

    def _account(self) -> str:
        dossier = self.dossier
        if not any(self.prose.values()):
            return self._items("own", [*own_words.account(dossier, 3), *own_words.links(dossier)])
        written = self._text("account")
        if dossier.coverage == "method":
            return self._labelled("method", written)
        # A short account gives only the conclusion, and the reader needs the source to judge it.
        source = own_words.links(dossier)[:2] or own_words.account(dossier, 1) * (not written)
        return self._labelled("account", written) + self._items("own", source * (len(sentences(written)) < 3))

    def _way(self) -> str:
        category = self.dossier.category
        label = category if self.dossier.form in ("paradox", "open") and category in _WAYS else "way"
        return self._labelled(label, self._text("way"))

    def _branches(self) -> str:
        if len(self.prose["branches"]) > 1:
            return self._list("branches", "branches")
        return self._items("branches", own_words.branches(self.dossier))

    def _check(self) -> str:
        if not (span := _TO_TEST.get(self.dossier.form)):
            return self._paragraph("check")
        return self._labelled("check_by", self._text("check"), day=self.dossier.case.today + span)

    def _notes_used(self) -> list[Note]:
        written = " ".join(self.originals.get(text, text) for prose in self.prose.values() for text in prose)
        new = term_set(written) - term_set(self.dossier.whole_question) - PADDING
        return [note for note in self.dossier.case.notes if len(term_set(note.text) & new) >= _WORDS_OF_A_USED_NOTE]

    def _paragraph(self, name: str) -> str:
        return self._labelled(name, self._text(name))

    def _list(self, label: str, name: str) -> str:
        return self._items(label, [*map(inline, self.prose[name])])

    def _labelled(self, label: str, text: str, **values: object) -> str:
        return f"*{self.dossier.phrase(f'label.{label}', **values)}:* {text}\n\n" if text else ""

    def _items(self, label: str, items: Sequence[str]) -> str:
        return f"*{self.dossier.phrase(f'label.{label}')}:*\n\n{_bullets(items)}\n\n" if items else ""


def _section(title: str, text: str) -> str:
    return f"**{title}**\n\n{text}\n\n"


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)

"""The six sections of an answer, sent to the reader in order as soon as their prose is settled."""

from collections.abc import Callable, Sequence
from itertools import islice

from beckmann_agent.language.sentences import sentences
from beckmann_agent.models.protocol import OnText
from beckmann_agent.pipeline.analysis import own_words
from beckmann_agent.pipeline.analysis.checks import Prose, Verifier, fields_for
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.graph_sections import limits, node_list, problem_level, reasoning_path
from beckmann_agent.pipeline.analysis.method import Findings
from beckmann_agent.pipeline.analysis.wording import phrase, quoted
from beckmann_agent.storage.markup import inline

_HEAD = "## Graph-Grounded Answer\n\n**Problem framing**\n\n"


class Page:
    """A writer settles each field once, with verified prose or with nothing; `finish` adds the last sections."""

    def __init__(self, dossier: Dossier, on_text: OnText | None = None) -> None:
        self.dossier = dossier
        self.fields = fields_for(dossier.category)
        self.verifier = Verifier(dossier)
        self.prose: dict[str, Prose] = {}
        self.markdown = ""
        self._findings = Findings(dossier)
        self._on_text = on_text
        parts: dict[str, Callable[[], str]] = {
            "framing": self._opening_sections,
            "account": self._account,
            "shortcut": self._shortcut,
            "way": self._way,
            "branches": self._branches,
            "check": lambda: self._paragraph("check"),
            "established": lambda: self._paragraph("established"),
        }
        self._waiting = [(name, render) for name, render in parts.items() if name in self.fields]
        self._send(_HEAD)

    @property
    def unsettled(self) -> list[str]:
        return [name for name in self.fields if name not in self.prose]

    def settle(self, name: str, prose: Prose = ()) -> None:
        self.prose[name] = prose
        self.verifier.accept(prose)
        while self._waiting and self._waiting[0][0] in self.prose:
            self._send(self._waiting.pop(0)[1]())

    def finish(self, conflicts: Sequence[str], notices: Sequence[str]) -> None:
        for name in self.unsettled:
            self.settle(name)
        if conflicts:
            notes = " ".join(quoted(line, 200) for line in conflicts[:3])
            self._send(_labelled("conflict", phrase("own.conflict", notes=notes)))
        found = [*limits(self.dossier, self._findings, self._text("unseen"))]
        self._send(f"**Confidence and limits**\n\n{_bullets([*found, *(f'Notice: {inline(n)}' for n in notices)])}\n\n")
        questions = [inline(text) for text in self.prose["questions"]]
        questions += islice(own_words.questions(self.dossier), max(0, 3 - len(questions)))
        self._send(f"**New questions opened**\n\n{self._paragraph('level')}{_bullets(questions)}\n")

    def _send(self, text: str) -> None:
        self.markdown += text
        if text and self._on_text:
            self._on_text(text)

    def _text(self, name: str) -> str:
        return inline(" ".join(self.prose[name]))

    def _opening_sections(self) -> str:
        framing = self._text("framing") or own_words.framing(self.dossier, self._findings)
        return (
            f"{framing}\n\n{problem_level(self.dossier, self._findings)}\n\n"
            f"**Relevant graph nodes used:**\n\n{node_list(self.dossier) or phrase('own.nothing')}\n\n"
            f"**Reasoning path**\n\n{reasoning_path(self.dossier)}\n\n**Answer**\n\n"
        )

    def _account(self) -> str:
        written = self._text("account")
        if len(sentences(written)) > 2:
            return _labelled("account", written)
        # So short an account gives only the conclusion, and the reader needs the source to judge it.
        source = _labelled("own", own_words.account(self.dossier))
        return _labelled("account", written) + source + _labelled_list("links", own_words.links(self.dossier))

    def _paragraph(self, name: str) -> str:
        return _labelled(name, self._text(name) or own_words.by_role(self.dossier, self._findings, name))

    def _shortcut(self) -> str:
        reversal = _labelled("reversal", own_words.by_role(self.dossier, self._findings, "reversal"))
        return self._paragraph("shortcut") + ("" if self.prose["shortcut"] else reversal)

    def _way(self) -> str:
        label = self.dossier.category if self.dossier.category in ("paradox", "epistemological") else "way"
        return _labelled(label, self._text("way") or own_words.way(self.dossier, self._findings))

    def _branches(self) -> str:
        written = [inline(text) for text in self.prose["branches"]]
        return _labelled_list("branches", written if len(written) > 1 else own_words.branches(self.dossier))


def _labelled(label: str, text: str) -> str:
    return f"*{phrase(f'label.{label}')}.* {text}\n\n" if text else ""


def _labelled_list(label: str, items: Sequence[str]) -> str:
    return f"*{phrase(f'label.{label}')}.*\n\n{_bullets(items)}\n\n" if items else ""


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)

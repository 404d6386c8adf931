"""One prompt with the whole subgraph, for a model that can write every part at once."""

import re

from loguru import logger

from beckmann_agent.language.tongues import ENGLISH
from beckmann_agent.models.protocol import Prompt
from beckmann_agent.models.replies import language_line
from beckmann_agent.pipeline.analysis.checks import REQUIRED, Prose
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.material import whole_subgraph
from beckmann_agent.pipeline.analysis.wording import PROMPTS, phrase, prompt_text
from beckmann_agent.pipeline.analysis.writer import Writer
from beckmann_agent.pipeline.notes.background import cut_to_fit
from beckmann_agent.storage.templates import table

REPLY_TOKENS = 2000
MOST_PROMPT_TOKENS = 12_000
USUAL_TOKENS = (2200, 950)

_NAMES = "|".join([*table(f"{PROMPTS}/fields.toml"), "conflict"])
_LABEL = re.compile(
    rf"^[ \t]*(?:\#{{1,4}} )?\**(?:(?i:({_NAMES}))\**[ ]?[:：]\**|({_NAMES.upper()})\**[ \t]*\n)", re.MULTILINE
)


def split_fields(reply: str) -> list[tuple[str, str]]:
    """The labelled parts of a reply, in its order."""
    pieces = _LABEL.split(reply)
    labelled = zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True)
    return [((name or capitals).lower(), text.strip().removesuffix("---")) for name, capitals, text in labelled]


class StrongWriter(Writer):
    def write(self) -> None:
        window = self.model.window
        reply_tokens = min(REPLY_TOKENS, window // 3)
        budget = min(MOST_PROMPT_TOKENS, window - reply_tokens - 64)
        self._faults: dict[str, str] = {}  # of the latest reply, by field
        self._founded: dict[str, Prose] = {}  # what passed of a part that was asked for again
        for _ in range(2):
            prompt = self._prompt(budget, reply_tokens)
            if prompt is None:
                self.no_room = not self.prompt_cut
                break
            self._streamed, self._faults = "", {}
            reply = self.ask(prompt, self._feed)
            if reply is None:
                return
            if reply.prompt_cut:
                sent = self.model.count_tokens(prompt.system + prompt.user)
                budget = min(sent * 3 // 4, reply.prompt_tokens * 9 // 10 or sent // 2)
            else:
                # A model that ignores the labels has still answered the question.
                parts = split_fields(reply.text) or [("account", reply.text)]
                for number, (name, raw) in enumerate(parts, 1):
                    self._judge(name, raw, cut_off=reply.cut_off and number == len(parts))
                self.disputed += dict(parts).get("conflict", "")
            if not self._faults and set(REQUIRED).isdisjoint(self.page.unsettled):
                return
        self.rejected = not self.no_room
        for name in self.page.unsettled:
            self._settle(name, self._founded.get(name, ()))

    def _prompt(self, budget: int, reply_tokens: int) -> Prompt | None:
        count = self.model.count_tokens
        dossier = self.page.dossier
        system = prompt_text("strong_system")
        reasons = "\n".join(f"- {name.upper()} {fault[:160]}." for name, fault in self._faults.items())
        wanted = [f"{name.upper()}: {self.page.fields[name].wanted}" for name in self.page.unsettled]
        if dossier.tongue != ENGLISH == self.page.support.tongue and "account" in self.page.unsettled:
            wanted.append(prompt_text("strong_in_english"))
        values = {
            "kind": phrase(f"kind.{dossier.category}"),
            "question": cut_to_fit(_asked(dossier), count, budget // 4),
            "fields": "\n".join([*wanted, prompt_text("strong_conflict")] if self.background.hot else wanted),
            "faults": "\n" + prompt_text("strong_retry", faults=reasons) if reasons else "",
            "language": language_line(dossier.whole_question, self.background.hot),
        }
        room = budget - count(system + prompt_text("strong_user", background="", graph="", **values)) - 16
        notes = self.notes(min(budget // 7, room // 2), room // 3) if room > 0 else ""
        graph = whole_subgraph(dossier, count, room - count(notes))
        if not graph:
            return None
        notes = f"<background>\n{notes}\n</background>" if notes else ""
        return Prompt(system, prompt_text("strong_user", background=notes, graph=graph, **values), reply_tokens)

    def _feed(self, piece: str) -> None:
        """A part is judged as soon as the next one starts."""
        self._streamed += piece
        if ":" in piece or "\n" in piece:
            for name, raw in split_fields(self._streamed)[:-1]:
                if name != "account" or self.page.dossier.tongue == ENGLISH:  # a translation must wait for the model
                    self._judge(name, raw)

    def _judge(self, name: str, raw: str, *, cut_off: bool = False) -> None:
        if name in self._faults or name not in self.page.unsettled:
            return
        verdict = self.page.verifier.verify(self.page.fields[name], raw, cut_off=cut_off)
        unfounded = (f"says what the graph does not: “{sentence}”" for sentence in verdict.unfounded)
        if fault := next(iter([*verdict.faults, *unfounded]), ""):
            logger.debug("Rejected the model's {}: it {}", name, fault)
            self._faults[name] = fault
            self._founded[name] = verdict.prose or self._founded.get(name, ())
        else:
            self._settle(name, verdict.prose)

    def _settle(self, name: str, prose: Prose) -> None:
        self.page.settle(name, tuple(self.translated(prose)) if name == "account" else prose)


def _asked(dossier: Dossier) -> str:
    case = dossier.case
    before = case.asked_before and f"{case.asked_before}\n\nYour answer was: {case.answered_before}\n\nThe follow-up:"
    notes = "".join(f"\n- {note.text}" for note in case.notes)
    return "\n\n".join(filter(None, (before, dossier.question, notes and f"Facts from the asker's notes:{notes}")))

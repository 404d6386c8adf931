"""One prompt with the whole subgraph, for a model that can write every part at once."""

import re
from dataclasses import dataclass

from loguru import logger

from beckmann_agent.models.protocol import Prompt
from beckmann_agent.pipeline.analysis.attempt import Attempt
from beckmann_agent.pipeline.analysis.checks import Verifier
from beckmann_agent.pipeline.analysis.material import whole_subgraph
from beckmann_agent.pipeline.analysis.page import Page
from beckmann_agent.pipeline.analysis.wording import PROMPTS, phrase, prompt_text
from beckmann_agent.pipeline.notes.background import Background, cut_to_fit
from beckmann_agent.storage.templates import table

REPLY_TOKENS = 2000
MOST_PROMPT_TOKENS = 12_000
USUAL_TOKENS = (2200, 750)

_NAMES = "|".join([*table(f"{PROMPTS}/fields.toml"), "conflict"])
_LABEL = re.compile(
    rf"^[ \t]*(?:\#{{1,4}} )?\**(?:(?i:({_NAMES}))\**[ ]?[:：]\**|({_NAMES.upper()})\**[ \t]*\n)", re.MULTILINE
)


def split_fields(reply: str) -> list[tuple[str, str]]:
    """The labelled parts of a reply, in its order."""
    labels = list(_LABEL.finditer(reply))
    ends = [label.start() for label in labels[1:]] + [len(reply)] * bool(labels)
    return [
        ((label[1] or label[2]).lower(), reply[label.end() : end].strip().removesuffix("---"))
        for label, end in zip(labels, ends, strict=True)
    ]


@dataclass
class StrongWriter:
    page: Page
    verifier: Verifier
    attempt: Attempt
    background: Background

    def write(self) -> None:
        window = self.attempt.model.window
        reply_tokens = min(REPLY_TOKENS, window // 3)
        budget = min(MOST_PROMPT_TOKENS, window - reply_tokens - 64)
        faults: dict[str, tuple[str, ...]] = {}
        for _ in range(2):
            prompt = self._prompt(budget, reply_tokens, faults)
            if prompt is None:
                self.attempt.no_room = not self.attempt.prompt_cut
                break
            reading = _Reading(self.page, self.verifier)
            reply = self.attempt.ask(prompt, reading.feed)
            if reply is None:
                return
            if reply.prompt_cut:
                sent = self.attempt.model.count_tokens(prompt.system + prompt.user)
                budget = min(sent * 3 // 4, reply.prompt_tokens * 9 // 10 or sent // 2)
            else:
                reading.finish(reply.text, cut_off=reply.cut_off)
                self.attempt.disputed += dict(split_fields(reply.text)).get("conflict", "")
            faults = reading.faults
            if not self.page.unsettled:
                return
        self.attempt.rejected = [] if self.attempt.no_room else self.page.unsettled

    def _prompt(self, budget: int, reply_tokens: int, faults: dict[str, tuple[str, ...]]) -> Prompt | None:
        count = self.attempt.model.count_tokens
        dossier = self.page.dossier
        system = prompt_text("strong_system")
        reasons = "\n".join(f"- {name.upper()} {found[0][:160]}." for name, found in faults.items())
        wanted = [f"{name.upper()}: {self.page.fields[name].wanted}" for name in self.page.unsettled]
        values = {
            "kind": phrase(f"kind.{dossier.category}"),
            "question": cut_to_fit(dossier.question, count, budget // 5),
            "fields": "\n".join([*wanted, prompt_text("strong_conflict")] if self.background.hot else wanted),
            "faults": "\n" + prompt_text("strong_retry", faults=reasons) if reasons else "",
        }
        room = budget - count(system + prompt_text("strong_user", background="", graph="", **values)) - 16
        notes = self.background.render(count, room // 3) if room > 0 else ""
        graph = whole_subgraph(dossier, count, room - count(notes))
        if not graph:
            return None
        notes = f"<background>\n{notes}\n</background>" if notes else ""
        return Prompt(system, prompt_text("strong_user", background=notes, graph=graph, **values), reply_tokens)


class _Reading:
    """One reply as it arrives. A part is judged as soon as the next one starts."""

    def __init__(self, page: Page, verifier: Verifier) -> None:
        self._page = page
        self._verifier = verifier
        self._text = ""
        self.faults: dict[str, tuple[str, ...]] = {}

    def feed(self, piece: str) -> None:
        self._text += piece
        if ":" in piece or "\n" in piece:
            for name, raw in split_fields(self._text)[:-1]:
                self._judge(name, raw)

    def finish(self, reply: str, *, cut_off: bool) -> None:
        # A model that ignores the labels has still answered the question.
        *whole, last = split_fields(reply) or [("account", reply)]
        for name, raw in whole:
            self._judge(name, raw)
        self._judge(*last, cut_off=cut_off)

    def _judge(self, name: str, raw: str, *, cut_off: bool = False) -> None:
        if name in self.faults or name not in self._page.unsettled:
            return
        verdict = self._verifier.verify(self._page.fields[name], raw, cut_off=cut_off)
        if verdict.faults:
            logger.debug("Rejected the model's {}: it {}", name, verdict.faults[0])
            self.faults[name] = verdict.faults
        else:
            self._verifier.accept(verdict.prose)
            self._page.settle(name, verdict.prose)

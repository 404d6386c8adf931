"""Lets a model's free text through a sentence at a time, as it streams, and holds back what may not be said."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from beckmann_agent.language.messages import cites_notes
from beckmann_agent.language.sentences import ends
from beckmann_agent.language.words import term_set
from beckmann_agent.pipeline.analysis.forgery import poses_as_our_answer
from beckmann_agent.pipeline.notes.days import with_right_weekdays
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.pipeline.notes.grounding import Known
from beckmann_agent.pipeline.notes.inquiry import Inquiry

_ASIDE = re.compile(r" \([^()\n]*\)")
_LONGEST_HELD = 600  # characters without an end, as in a table or a script that has no stops


@dataclass
class Gate:
    """`personal` text is about the user: it may hold no name, number or date from elsewhere, and must use a note."""

    inquiry: Inquiry
    message: str
    notes: Sequence[Excerpt]
    personal: bool
    used: list[Excerpt] = field(default_factory=list)
    left_out: bool = False
    _pending: str = ""
    _held: str = ""  # it has passed, and waits until a note is used
    _spoke: bool = False
    _closed: bool = False

    def feed(self, text: str) -> str:
        self._pending += text
        passed = ""
        while end := self._first_end():
            sentence, self._pending = self._pending[:end], self._pending[end:]
            passed += self._checked(sentence)
        return passed

    def finish(self) -> str:
        rest, self._pending = self._pending, ""
        return self._checked(rest)

    def _first_end(self) -> int:
        text = self._pending
        overlong = text.rfind(" ") + 1 if len(text) > _LONGEST_HELD else 0
        return min(filter(None, (next(ends(text), 0), text.find("\n") + 1, overlong)), default=0)

    def _checked(self, sentence: str) -> str:
        self._closed |= poses_as_our_answer(sentence)  # all that follows is part of the imitation
        sentence = with_right_weekdays(sentence, self.inquiry.today) if self.personal else sentence
        if not self._closed and self._invents(sentence):
            sentence = _ASIDE.sub("", sentence)  # often only a gloss in brackets is the model's own
        if self._closed or self._invents(sentence):
            self.personal |= not self._spoke  # what follows would build on an opening that nobody saw
            self.left_out |= bool(sentence.strip())
            return "\n" if sentence.endswith("\n") and not self._closed and self.used else ""
        self.used += [note for note in self.notes if note not in self.used and self._draws_on(sentence, note)]
        self._held += sentence
        if self.personal and not self.used:
            return ""
        passed, self._held = self._held, ""
        self._spoke |= bool(passed.strip())
        return passed

    def _invents(self, sentence: str) -> bool:
        today, tongue = self.inquiry.today, self.inquiry.tongue
        if (cited := cites_notes(sentence)) is not None:  # what the asker pasted is not in their notes
            claim = re.split(r"[,;] (?:but|while|whereas|not)\b", sentence[cited:])[0]
            if Known(self.notes, today, self.inquiry.text).unsupported(claim, tongue):
                return True
        return (self.personal or cited is not None) and bool(
            Known(self.notes, today, self.message).unsupported(sentence, tongue)
        )

    def _draws_on(self, sentence: str, note: Excerpt) -> bool:
        """Code decides this: a model that is asked for its sources makes them up."""
        own = term_set(note.text) - term_set(self.message)
        echoed = len(own & term_set(sentence))
        if not (note.hit.relevant or (self.personal and self.inquiry.terms & note.terms)):
            return echoed >= max(2, min(0.6 * len(own), 8))
        lacking, still_lacking = (
            Known(notes, self.inquiry.today, self.message).unsupported(sentence, self.inquiry.tongue)
            for notes in (self.used, [*self.used, note])
        )
        fewest = 1 if self.personal or len(own) < 3 else 2
        supplies = len(still_lacking) < len(lacking) and (self.personal or echoed > 0)
        return supplies or echoed >= max(fewest, min(0.3 * len(own), 4))

"""Lets a model's free text through a sentence at a time, as it streams, and holds back what may not be said."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from beckmann_agent.language.messages import cites_notes, tells_of_the_asker
from beckmann_agent.language.sentences import ends
from beckmann_agent.language.tongues import UNNAMED, tongue_of
from beckmann_agent.language.words import key, term_set
from beckmann_agent.pipeline.analysis.forgery import poses_as_our_answer
from beckmann_agent.pipeline.notes.days import with_right_weekdays
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.pipeline.notes.grounding import Known
from beckmann_agent.pipeline.notes.inquiry import Inquiry

_ASIDE = re.compile(r" \([^()\n]*\)")
_LONGEST_HELD = 600  # characters without an end, as in a table or a script that has no stops
# Which sentences are about the user: those that cite notes; also those that tell of the asker or use a note; all; all.
Mode = Literal["knowledge", "advice", "draft", "personal"]


@dataclass
class Gate:
    """What is about the user may hold no name, number or date from elsewhere. `personal` text must also use a note."""

    inquiry: Inquiry
    message: str
    notes: Sequence[Excerpt]
    mode: Mode
    rejected: str = ""  # the reply that the asker did not want
    used: list[Excerpt] = field(default_factory=list)
    left_out: bool = False
    _pending: str = ""
    _held: str = ""  # it has passed, and waits until a note is used
    _spoke: bool = False
    _closed: bool = False

    @property
    def personal(self) -> bool:
        return self.mode == "personal"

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
        sentence = with_right_weekdays(sentence, self.inquiry.today) if self.mode != "knowledge" else sentence
        if not self._closed and self._invents(sentence):
            sentence = _ASIDE.sub("", sentence)  # often only a gloss in brackets is the model's own
        if self._closed or self._invents(sentence):
            if not self._spoke and self.mode != "draft":  # what follows would build on an opening that nobody saw
                self.mode = "personal"
            self.left_out |= bool(sentence.strip())
            return "\n" if sentence.endswith("\n") and not self._closed and self.used else ""
        self.used += [note for note in self.notes if note not in self.used and self._draws_on(sentence, note)]
        self._held += sentence
        is_repeat = bool(self.rejected) and not self._spoke and key(self._held) in key(self.rejected)
        if is_repeat or (self.personal and not self.used):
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
        is_checked = cited is not None or self.mode in ("draft", "personal")
        if self.mode == "advice":
            is_checked |= tells_of_the_asker(sentence) or any(self._draws_on(sentence, note) for note in self.notes)
        return is_checked and bool(Known(self.notes, today, self.message).unsupported(sentence, tongue))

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
        is_translation = tongue_of(note.text) not in (tongue_of(sentence), UNNAMED) and note is self.notes[0]
        return (
            supplies
            or (self.personal and note.hit.relevant and is_translation)
            or echoed >= max(fewest, min(0.3 * len(own), 4))
        )

"""Notes what the user said in a coding agent, each sentence once, whether a prompt or the transcript brings it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.hosts.connecting.connections import connected_at
from beckmann_agent.hosts.conversations import OWED, TAKEN_UP, Conversations
from beckmann_agent.hosts.events import TITLES, Event
from beckmann_agent.hosts.hearing import Heard, Hearing, own_sentences
from beckmann_agent.hosts.retractions import Retractions
from beckmann_agent.language.lessons import Lesson
from beckmann_agent.memory import learning
from beckmann_agent.memory.markdown.entries import key_of
from beckmann_agent.memory.store import Memory
from beckmann_agent.proactive.context import openclaw
from beckmann_agent.proactive.context.formats import HOSTS_READ, Line, parse_line
from beckmann_agent.proactive.context.projects import Place, Projects
from beckmann_agent.storage.bounded import open_file

_ANY = ""  # the conversation under which a transcript's lines are marked: a fork repeats them under another id
_FIRST_LOOK = timedelta(days=7)  # OpenClaw's database holds all that was ever said, also what has been forgotten here
_LAST_ROWS = 2000
_LAST_BYTES = 16 * 1024**2
_SHRUNK = 0.6  # of the tokens in use; Gemini CLI tells of a compression in no other way


@dataclass(frozen=True)
class Capture:
    projects: Projects
    memory: Memory
    hearing: Hearing
    conversations: Conversations
    show: Callable[[], None]

    def take(self, event: Event, project: str | None, now: datetime) -> None:
        if event.prompt:
            self._hear(event, own_sentences(event.prompt), project, now)
        for path in filter(Path.is_file, event.transcripts):
            lines = self._rows(path, now) if openclaw.is_database(path) else self._lines(event, path, now)
            folder, since = "", self.conversations.taken_up(event.conversation)
            for line in lines:
                folder = line.folder or folder  # the agent may have moved since
                if line.speaker == "user" and line.text and line.is_from(since):
                    place = self.projects.place(folder if event.folder else "", Place(project))
                    if not place.off:
                        self._hear_again(event, line, place.project, now)

    def pass_over(self, event: Event, now: datetime) -> None:
        """A conversation that we know nothing of is taken up where it is. Its past may have been forgotten since."""
        for path in event.transcripts:
            if self.conversations.place(str(path)) is None:
                self.conversations.mark(event.conversation, "state", [TAKEN_UP], now)  # a fork is written later
                self.conversations.move_to(str(path), path.stat().st_size if path.is_file() else 0, 0, now)

    def skip(self, event: Event, now: datetime) -> None:
        """What is said in a folder that is switched off stays unheard when it is switched on again."""
        self.conversations.mark(event.conversation, "state", [TAKEN_UP], now)
        self.conversations.mark(event.conversation, "heard", map(key_of, own_sentences(event.prompt)), now)

    def _hear_again(self, event: Event, line: Line, project: str | None, now: datetime) -> None:
        """What was undone or forgotten in the meantime must not come back."""
        conversations, occasion = self.conversations, [key_of(f"{line.time} {line.text}")] if line.time else []
        if conversations.marked(_ANY, "heard").isdisjoint(occasion):
            heard = conversations.marked(event.conversation, "heard")
            self._hear(event, [each for each in own_sentences(line.text) if key_of(each) not in heard], project, now)
            conversations.mark(_ANY, "heard", occasion, now)

    def _hear(self, event: Event, sentences: list[str], project: str | None, now: datetime) -> None:
        if kept := self.hearing(sentences):
            self.conversations.mark(event.conversation, "shown", (key_of(each.text) for each in kept), now)
            self.memory.ensure_layout(now)
            for heard in kept:
                home = learning.home_for(heard.project(project, self.memory.scope.project_names()), None)
                self._keep(heard, home, Retractions(sentences), event, now)
            self.show()
        self.conversations.mark(event.conversation, "heard", map(key_of, sentences), now)

    def _keep(self, heard: Heard, home: str, rivals: Retractions, event: Event, now: datetime) -> None:
        tiers = self.memory.tiers
        corrects = heard.kind == "correction" or learning.bears_on_an_entry(tiers, rivals, heard.text, home, now)
        lesson = Lesson(heard.text, corrects, via=TITLES[event.host])
        if not learning.remember(tiers, rivals, lesson, home, now).repeat:
            self.conversations.renew(key_of(heard.text), event.conversation)

    def _lines(self, event: Event, path: Path, now: datetime) -> Iterator[Line]:
        start, tokens = self.conversations.place(str(path)) or (0, 0)
        size, known = path.stat().st_size, False
        position = start = max(start if start <= size else 0, size - _LAST_BYTES)
        with open_file(path, None) as file:
            file.seek(start)
            for data in file.read(size - start).splitlines(keepends=True):
                if (line := parse_line(data)) is None and not data.endswith(b"\n"):
                    break
                position += len(data)
                if line:
                    if event.host == "gemini" and 0 < line.tokens < tokens * _SHRUNK:
                        self.conversations.mark(event.conversation, "state", [OWED], now)
                    tokens, known = line.tokens or tokens, known or line.known
                    yield line
        if start == 0 < position and not known:
            raise BeckmannError(f"{path} has no record of a known kind.", HOSTS_READ)
        self.conversations.move_to(str(path), position, tokens, now)

    def _rows(self, path: Path, now: datetime) -> Iterator[Line]:
        first_look = max(now - _FIRST_LOOK, connected_at("openclaw") or now - _FIRST_LOOK)
        with openclaw.opened(path) as rows:
            for session, last in rows.sessions().items():
                place = self.conversations.place(name := f"{path}#{session}")
                first, since = (place[0], None) if place else (last - _LAST_ROWS, first_look)
                if first <= last:
                    yield from [line for line in rows.lines(session, first, last) if line.is_from(since)]
                    self.conversations.move_to(name, last + 1, 0, now)

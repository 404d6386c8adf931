"""Memory folders for tests, and ways to look at them that don't rest on the parser."""

import os
import re
from collections import Counter
from contextlib import contextmanager
from unittest import mock

from beckmann_agent.language.lessons import parse_lesson
from beckmann_agent.language.needle import Needle
from beckmann_agent.memory.changes.journal import Journal
from beckmann_agent.memory.learning import statement_in
from beckmann_agent.storage.text import read_text
from beckmann_agent.wiring import Parts


class OpenMemory:
    """A scope's memory, with its search and its forget at hand."""

    def __init__(self, settings, persona=None, flagged=None):
        self.settings, self.parts = settings, Parts(settings)
        if flagged is not None:
            self.parts.screen.flagged = flagged
        self._memory = self.parts.memories.of(self.parts.main.for_persona(persona) if persona else self.parts.main)

    def __getattr__(self, name):
        return getattr(self._memory, name)

    def remember(self, text, now, project=None):
        return self._memory.remember(statement_in(text), now, project)

    def learn(self, message, now, project=None):
        return (lesson := parse_lesson(message)) and self._memory.remember(lesson, now, project)

    def forget(self, text):
        return self.scope.forget(Needle(text))

    def found(self, query, persona=None):
        return [hit.text for hit in self.parts.index.search(query, self.parts.scope(persona or self.scope.persona))]

    def close(self):
        self.parts.close()


def bullets(count, name="note", start=0):
    return "".join(f"- {name} N{number}x\n" for number in range(start, start + count))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def contents(root):
    """Without the holds that an undo leaves."""
    paths = (path for path in root.rglob("*") if path.name not in (".beckmann", "holds.json"))
    return {path.relative_to(root): path.is_file() and path.read_bytes() for path in paths}


def tier_files(root):
    return [
        root / "memory.md",
        *(path for name in ("domains", "projects", "archive") for path in root.glob(f"{name}/**/*.md")),
    ]


def numbers(root):
    """How often each `N…x` mark occurs in the tiers."""
    return Counter(int(number) for path in tier_files(root) for number in re.findall(r"N(\d+)x", read_text(path)))


def once_each(count):
    return Counter(range(count))


def size(path):
    return len(read_text(path).splitlines())


class Killed(BaseException):
    pass


@contextmanager
def failing_at(step, error=None):
    """Fail at the nth write. Without an `error` it is a kill: that write and every later one never happen."""
    calls = []

    def guarded(real):
        def call(*arguments, **options):
            calls.append(real)
            if len(calls) == step + 1 and error is not None:
                raise error
            if len(calls) > step and error is None:
                raise Killed
            return real(*arguments, **options)

        return call

    writes = [(os, name) for name in ("write", "pwrite", "ftruncate", "replace", "link", "unlink")]
    writes += [(Journal, name) for name in ("begin", "record", "record_patch", "finish", "mark_undone", "discard")]
    patches = [mock.patch.object(owner, name, guarded(getattr(owner, name))) for owner, name in writes]
    for patch in patches:
        patch.start()
    try:
        yield calls
    except Killed:
        pass
    except OSError as raised:
        if raised is not error:
            raise
    finally:
        for patch in patches:
            patch.stop()

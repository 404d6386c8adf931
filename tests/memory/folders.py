"""Memory folders for tests, and ways to look at them that don't rest on the parser."""

import os
import re
from collections import Counter
from contextlib import contextmanager
from unittest import mock

from beckmann_agent.memory.changes.journal import Journal
from beckmann_agent.memory.passages import memory_sources, passages
from beckmann_agent.memory.store import Memory
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.storage.text import read_text


class SearchableMemory(Memory):
    def found(self, query, **options):
        return [hit.text for hit in self._index.search(query, **options)]

    def close(self):
        super().close()
        self._index.close()


def open_memory(settings, flagged=lambda text: False):
    index = SearchIndex(settings, LexicalEmbedder, lambda: None, lambda: memory_sources(settings), passages)
    outbox = Outbox(settings.outbox_dir)
    return SearchableMemory(settings, index=index, outbox=outbox, flagged=flagged)


def bullets(count, name="note", start=0):
    return "".join(f"- {name} N{number}x\n" for number in range(start, start + count))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def contents(root):
    return {path.relative_to(root): path.is_file() and path.read_bytes() for path in root.rglob("*")}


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

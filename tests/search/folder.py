"""A folder of notes with an index over it, and models that record what they are asked."""

import threading

from beckmann_agent.memory.dating import day_in
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.scope import Scope
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.search.records import Passage, Source
from beckmann_agent.storage.text import read_text


class RecordingEmbedder:
    """Passes for a semantic embedder. `synonyms` are what it knows beyond words."""

    semantic = True

    def __init__(self, name="recording", synonyms=None):
        self.name = name
        self.synonyms = synonyms or {}
        self.seen = []
        self.error = None
        self.busy = threading.Event()
        self.may_go_on = threading.Event()
        self.may_go_on.set()

    def embed(self, texts):
        if self.error:
            raise self.error
        if len(texts) > 1:
            self.busy.set()
            assert self.may_go_on.wait(60)
        self.seen += texts
        return LexicalEmbedder().embed([self.synonyms.get(text, text) for text in texts])


class Folder:
    """Each line is a passage, `#` lines are headings, and a sub-folder belongs to the persona of its name."""

    def __init__(self, settings, root):
        self.settings = settings
        self.root = root
        self.main = Scope.of(settings)
        self.embedder = LexicalEmbedder()
        self.reranker = None
        self.split_files = []
        self.opened = []
        self.index = self.open()

    def open(self, **options):
        models = (lambda: self.embedder, lambda: self.reranker)
        self.opened.append(SearchIndex(self.settings, *models, self._sources, self._split, **options))
        return self.opened[-1]

    def write(self, name, *lines):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    def search(self, query, persona=None, **options):
        return self.index.search(query, self.main.for_persona(persona) if persona else self.main, **options)

    def texts(self, query, **options):
        return [hit.text for hit in self.search(query, **options)]

    def _sources(self):
        paths = sorted(self.root.rglob("*.md"))
        return [Source(path, "warm", None if path.parent == self.root else path.parent.name) for path in paths]

    def _split(self, source):
        self.split_files.append(source.path.name)
        found, heading = [], ""
        for number, line in enumerate(read_text(source.path).splitlines(), 1):
            if line.startswith("#"):
                heading = line.lstrip("# ")
            elif line:
                found.append(Passage(line, number, heading, day_in(source.path.stem), day_in(heading)))
        return found

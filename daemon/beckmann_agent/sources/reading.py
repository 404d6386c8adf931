"""Any file that search covers, as passages."""

from dataclasses import dataclass, replace

from beckmann_agent.memory.dating import day_in, opening_day
from beckmann_agent.memory.markdown.parser import parse
from beckmann_agent.memory.passages import Splitter
from beckmann_agent.search.records import DOCUMENT, PartlyReadError, Passage, Source
from beckmann_agent.sources.converting import Converted, convert
from beckmann_agent.sources.formats import CONVERTED, MOST_CHARACTERS, format_of
from beckmann_agent.sources.paragraphs import paragraphs
from beckmann_agent.storage.markup import one_line, shorten, without_blobs
from beckmann_agent.storage.obsidian import as_plain_markdown
from beckmann_agent.storage.text import read_text


@dataclass(frozen=True)
class Reader:
    markdown: Splitter

    def __call__(self, source: Source) -> list[Passage]:
        if source.tier != DOCUMENT:
            return self.markdown(source)
        kind = format_of(source.path)
        if kind in CONVERTED:
            found = convert(source.path)
            passages, problem = _passages(source, found), found.problem
        else:
            text = without_blobs(read_text(source.path))
            problem = f"It is too large: only its first {MOST_CHARACTERS:,} characters are read."
            text, problem = text[:MOST_CHARACTERS], problem * (len(text) > MOST_CHARACTERS)
            if kind == "markdown":
                passages = self.markdown.split(source, parse(as_plain_markdown(text)))
            else:
                passages = _passages(source, Converted(parts=[(line, "", each) for line, each in paragraphs(text)]))
        if problem:
            raise PartlyReadError(problem, passages)
        return passages


def _passages(source: Source, found: Converted) -> list[Passage]:
    stem = source.path.stem
    blank = Passage("", 0, written=day_in(stem), names=(stem, *filter(None, [shorten(found.title, 200)])))
    parts = ((line, above, one_line(without_blobs(text))) for line, above, text in found.parts)
    return [
        replace(blank, text=text, line=line, context=f"{stem} › {above}" if above else stem, named=opening_day(text))
        for line, above, text in parts
        if text
    ]

"""A PDF, DOCX or HTML file as text, in a process of its own: a bad one can take only that process with it."""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, cast

from beckmann_agent.errors import BeckmannError
from beckmann_agent.sources.formats import MOST_CHARACTERS, MOST_MEMORY, MOST_PAGES, MOST_SECONDS, format_of
from beckmann_agent.storage.bounded import read_file

Part = tuple[int, str, str]  # its page, paragraph or line; the headings above it; its text

_AGAIN = "If the machine was only busy, `touch` it."
_OLE = b"\xd0\xcf\x11\xe0"
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {*_HEADINGS, "p", "li", "dt", "dd", "pre", "blockquote", "figcaption", "caption", "div", "section", "body"}
_BLOCKS |= {"header", "footer", "article", "main", "aside", "nav", "details", "summary", "address", "legend", "option"}


@dataclass
class Converted:
    title: str = ""
    parts: list[Part] = field(default_factory=list)
    problem: str = ""  # why some or all of it is missing


def convert(path: Path, seconds: float = MOST_SECONDS) -> Converted:
    command = [sys.executable, "-P", "-m", __name__, str(path)]
    environment = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OMP_NUM_THREADS": "1"}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            env={name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"} | environment,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Converted(problem=f"It is too large or damaged: reading it took more than {seconds:g} seconds. {_AGAIN}")
    if done.returncode in (-2, -15):  # stopped along with us, which says nothing of the file
        raise InterruptedError
    if done.returncode:
        return Converted(problem=f"It is damaged or too large: reading it failed. {_AGAIN}")
    return Converted(**json.loads(done.stdout.splitlines()[-1]))


def _pdf(path: Path, found: Converted) -> Iterator[Part]:
    import pypdfium2

    from beckmann_agent.sources.paragraphs import paragraphs

    try:
        document = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise BeckmannError("It is encrypted. Save a copy without a password.") from None
        raise
    found.title, pictures = document.get_metadata_value("Title"), []
    for number in range(1, min(len(document), MOST_PAGES) + 1):
        page = document[number - 1]
        text = page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "")  # a word's hyphen
        if not text.strip() and next(page.get_objects(), None):
            pictures.append(number)
        yield from ((number, "", each) for _, each in paragraphs(text))
        page.close()
    if len(document) > MOST_PAGES:
        found.problem = f"It is too large: only the first {MOST_PAGES:,} of {len(document):,} pages are read."
    elif pictures:
        some = f"{len(pictures)} pages, from page {pictures[0]}, are" if pictures[1:] else f"Page {pictures[0]} is"
        which = "It is" if len(pictures) == len(document) else some
        found.problem = f"{which} scanned, with no text. An OCR program such as OCRmyPDF can add it."


def _docx(path: Path, found: Converted) -> Iterator[Part]:
    """By its XML: the library's own text leaves out tracked insertions, form fields, text boxes and footnotes."""
    import docx
    from docx.oxml import parse_xml

    with path.open("rb") as file:
        if file.read(len(_OLE)) == _OLE:
            raise BeckmannError("It is encrypted, or in Word's old format. Save it as a .docx without a password.")
    document, headings, number = docx.Document(str(path)), _Headings(), 0
    found.title, styles = document.core_properties.title, {style.style_id: style.name for style in document.styles}
    notes = [parse_xml(part.blob) for part in document.part.package.parts if part.partname.endswith("notes.xml")]
    for root in (document.element.body, *notes):
        for block in _within(root, "(.//w:p | .//w:tr)[not(ancestor::w:p or ancestor::w:tr)]"):
            header = _within(block, "self::w:tr[preceding-sibling::w:tr[1]]/../w:tr[1]")
            if (text := _word_text(block)).strip("| "):
                yield (number := number + 1), headings.above(*map(_word_text, header)), text
                style = "".join(_within(block, "w:pPr/w:pStyle/@w:val"))
                kind, _, level = (styles.get(style) or "").partition(" ")
                if kind == "Heading" and level.isdigit():
                    headings.enter(int(level), text)
        headings = _Headings()


def _word_text(block: Any) -> str:
    if cells := _within(block, "self::w:tr/w:tc | self::w:tr/w:sdt/w:sdtContent/w:tc"):
        return " | ".join(map(_word_text, cells))
    shown = "not(ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback'])"
    items = _within(block, f"(.//w:t | .//w:r/w:tab | .//w:br | .//w:p)[{shown}]")
    return "".join((item.text or "") if item.tag.endswith("}t") else " " for item in items).strip()


def _within(element: Any, path: str) -> list[Any]:
    from lxml.etree import XPath

    return cast(list[Any], XPath(path, namespaces={"w": _WORD})(element))


def _html(path: Path, found: Converted) -> Iterator[Part]:
    from bs4 import BeautifulSoup
    from bs4.element import NavigableString, Tag

    page, headings = BeautifulSoup(read_file(path), "html.parser"), _Headings()
    found.title = page.title.get_text() if page.title else ""
    for unseen in page(["title", "script", "style", "template", "noscript", "svg"]):
        unseen.decompose()
    runs: list[tuple[Tag, list[str]]] = []
    for item in page.descendants:
        is_text = type(item) is NavigableString
        if is_text or (isinstance(item, Tag) and item.name in ("br", "td", "th")):
            block = next((each for each in item.parents if each.name in _BLOCKS or each.name == "tr"), page)
            if not runs or runs[-1][0] is not block:
                runs.append((block, []))
            runs[-1][1].append(str(item) if is_text else " " if isinstance(item, Tag) and item.name == "br" else " | ")
    header = ""
    for block, texts in runs:
        if text := " ".join("".join(texts).split()).strip("| "):
            header = "" if block.name != "tr" or block.find("th") else header
            yield block.sourceline or 1, headings.above(header), text
            header = text if block.name == "tr" and not block.find("td") else header
            if block.name in _HEADINGS:
                headings.enter(int(block.name[1]), text)


class _Headings:
    def __init__(self) -> None:
        self._open: dict[int, str] = {}

    def enter(self, level: int, title: str) -> None:
        self._open = {above: name for above, name in self._open.items() if above < level} | {level: title}

    def above(self, *more: str) -> str:
        return " › ".join(" ".join(each.split())[:200] for each in (*self._open.values(), *more) if each)


def _converted(path: Path) -> Converted:
    found, size = Converted(), 0
    try:
        for part in {"pdf": _pdf, "docx": _docx, "html": _html}[str(format_of(path))](path, found):
            if (size := size + len(part[2])) > MOST_CHARACTERS:
                found.problem = f"It is too large: only its first {MOST_CHARACTERS:,} characters are read."
                break
            found.parts.append(part)
    except BeckmannError as error:
        found.problem = error.cause
    except ImportError as error:
        found.problem = f"The library that reads it, {error.name}, is missing. Install beckmann again, then `touch` it."
    except MemoryError:
        found.problem = f"It is too large: reading it took more than {MOST_MEMORY // 1024**2:,} MiB of memory."
    except Exception:  # each library has errors of its own for a broken file
        found.problem = "It is damaged, or is not what its name says."
    return found


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (2 * MOST_SECONDS, 2 * MOST_SECONDS))  # in case its parent is gone
    print(json.dumps(asdict(_converted(Path(sys.argv[1])))))

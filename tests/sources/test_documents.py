"""PDF, DOCX, HTML and plain text, sound and not."""

import zipfile
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from beckmann_agent.sources.converting import convert
from beckmann_agent.sources.paragraphs import paragraphs
from beckmann_agent.storage.bounded import MOST_BYTES
from tests.support.documents import write_docx, write_pdf

PAGE = """<html><head><meta charset="windows-1252"><title>Club rules</title><style>p {color: quokka}</style></head>
<body><h2>Fees</h2>
<p>The caf\xe9 fee is <b>12</b> euros.</p><script>var fee = 99</script>
<table><tr><th>Boat</th><th>Berth</th></tr>
<tr><td>Heron</td><td>B7</td></tr></table></body></html>"""


def test_each_format_is_cited_by_its_own_measure(vault, desk):
    write_pdf(
        vault.root / "Lease.pdf",
        ["Parties and terms."],
        ["The deposit of 900 pounds is held by the agent until", "the end."],
    )
    write_docx(
        vault.root / "Minutes.DOCX", "Budget", "The roof repair was approved.", [("Item", "Cost"), ("Gutter", "300")]
    )
    vault.write("rules.html", PAGE.encode("cp1252"))
    vault.write("todo.txt", "Buy string.\n\nThe spare key is under\nthe third flowerpot.\n")
    agent = desk.agent()
    for query, place, text, context in (
        ("deposit", "page 2", "The deposit of 900 pounds is held by the agent until the end.", "Lease"),
        ("roof repair", "paragraph 2", "The roof repair was approved.", "Minutes › Budget"),
        ("gutter cost", "paragraph 4", "Gutter | 300", "Minutes › Budget › Item | Cost"),
        ("café fee", "line 3", "The café fee is 12 euros.", "rules › Fees"),
        ("Heron berth", "line 5", "Heron | B7", "rules › Fees › Boat | Berth"),
        ("spare key", "line 3", "The spare key is under the third flowerpot.", "todo"),
    ):
        hit = agent.search(query)[0]
        assert (hit.place, hit.text, hit.context) == (place, text, context)
    assert "(from vault/Lease.pdf, page 2)" in agent.ask("Who holds the deposit?").answer
    assert agent.forget("900 pounds").left[-1] == vault.root / "Lease.pdf"
    assert not agent.search("quokka")


def test_each_file_that_cannot_be_read_is_named_with_its_reason(vault, desk, beckmann):
    write_pdf(vault.root / "scan.pdf", None)
    write_pdf(vault.root / "half.pdf", ["The warranty lasts two years."], None)
    write_pdf(vault.root / "locked.pdf", ["Secret."], encrypted=True)
    vault.write("cut.pdf", b"%PDF-1.7 and no more")
    vault.write("locked.docx", b"\xd0\xcf\x11\xe0" + bytes(600))
    with zipfile.ZipFile(vault.root / "other.docx", "w") as archive:
        archive.writestr("a", "b")
    vault.write("binary.md", bytes(range(256)))
    with (vault.root / "huge.txt").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    agent = desk.agent()
    reasons = {Path(each.file).name: each.reason for each in agent.census().unread}
    wanted = {"scan.pdf": "scanned", "half.pdf": "Page 2 is", "locked.pdf": "encrypted", "cut.pdf": "damaged"}
    wanted |= {"locked.docx": "encrypted", "other.docx": "damaged", "binary.md": "binary", "huge.txt": "too large"}
    assert reasons.keys() == wanted.keys() and all(word in reasons[name] for name, word in wanted.items()), reasons
    assert agent.search("warranty")[0].page == 1
    for said in (beckmann("memory", "stats").stdout, beckmann("doctor").stdout, beckmann("status").stdout):
        assert all(name in said for name in wanted)


def test_a_word_file_keeps_equal_cells_tracked_insertions_and_form_fields(tmp_path):
    document, run = docx.Document(), "<w:r><w:t xml:space='preserve'>{}</w:t></w:r>".format
    changed = f"<w:del><w:r><w:delText>800</w:delText></w:r></w:del><w:ins>{run('900')}</w:ins>"
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{run('Rent is ')}{changed}</w:p>"))
    field = f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p>{run('Tenant: Ada')}</w:p></w:sdtContent></w:sdt>"
    document.element.body.insert(1, parse_xml(field))
    table = document.add_table(2, 3)
    for cell, text in zip(table._cells, ("Name", "Mon", "Tue", "Ann", "yes", "yes"), strict=True):
        cell.text = text
    table.cell(1, 0).add_table(1, 1).cell(0, 0).text = "Lee"
    document.save(tmp_path / "a.docx")
    assert [(above, " ".join(text.split())) for _, above, text in convert(tmp_path / "a.docx").parts] == [
        ("", "Rent is 900"),
        ("", "Tenant: Ada"),
        ("", "Name | Mon | Tue"),
        ("Name | Mon | Tue", "Ann Lee | yes | yes"),
    ]


def test_neighbouring_elements_of_a_page_stay_apart(tmp_path):
    (tmp_path / "a.html").write_text("<header>A</header><article>B</article><details><summary>C</summary>D</details>")
    assert [text for *_, text in convert(tmp_path / "a.html").parts] == [*"ABCD"]


def test_the_limits_of_pages_and_time_hold(tmp_path):
    write_pdf(tmp_path / "long.pdf", *[["A page."]] * 1001)
    found = convert(tmp_path / "long.pdf")
    assert (len(found.parts), "first 1,000 of 1,001 pages" in found.problem) == (1000, True)
    assert "took more than" in convert(tmp_path / "long.pdf", seconds=0.001).problem


@pytest.mark.parametrize(
    ("text", "lines"),
    [("One fact.\nAnother fact.\n", [1, 2]), ("It goes on\nand on.\n\nNext.", [1, 4]), ("- a\n- b\n  c", [1, 2])],
)
def test_plain_text_is_cut_where_a_statement_starts(text, lines):
    assert [line for line, _ in paragraphs(text)] == lines


def test_a_document_in_the_inbox_is_refused_with_a_pointer(desk):
    desk.drop("small.pdf", b"%PDF-1.4\0\1")
    desk.drop("large.docx", bytes(300_000))
    desk.drop("long.txt", "word " * 60_000)
    desk.run_once()
    assert all("note_dirs" in desk.read(f"{name}.error.md") for name in ("small", "large", "long"))

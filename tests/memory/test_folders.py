"""Tidy and undo on folders as people and other agents have written them."""

import re
import shutil
import stat
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import read_text
from tests.memory.folders import append, bullets, contents, numbers, once_each, size, write
from tests.support.daemon import wait_for

MAINTAINED = ("- **Tier**", "- memory.md: ", "Last compaction: ")
FOLDERS = [
    "bastion-personas",
    "chinese-sections",
    "crlf-bom",
    "dated-blocks",
    "fenced-code",
    "flat-bullets-counters",
    "tables",
    "untouched-template",
]


def lines_in(root):
    lines = (line for path in root.rglob("*.md") for line in read_text(path).splitlines())
    return {line for line in lines if line.strip() and not line.startswith(MAINTAINED)}


def structures(root):
    """Every code block, and every table row with its column names, as a renderer sees them."""
    found = Counter()
    for path in root.rglob("*.md"):
        lines = read_text(path).splitlines()
        for token in MarkdownIt("commonmark").enable("table").parse(read_text(path)):
            if token.type in ("fence", "code_block"):
                found[token.content] += 1
            elif token.type == "table_open":
                found.update((lines[token.map[0]], row) for row in lines[token.map[0] + 2 : token.map[1]])
    return found


@pytest.mark.parametrize("name", FOLDERS)
def test_every_shared_folder_is_tidied_whole_and_undone_exactly(name, shared, memory, settings, clock):
    root = settings.workspace_dir if name == "bastion-personas" else settings.memory_dir
    shutil.copytree(shared / "memory-folders" / name, root, dirs_exist_ok=True)
    original, lines, blocks = contents(root), lines_in(root), structures(root)

    preview = memory.tidy(clock(), dry_run=True)
    assert contents(root) == original
    changes = memory.tidy(clock())
    assert changes.diff == preview.diff
    assert all(size(path) <= 100 for path in root.rglob("memory.md"))
    assert lines <= lines_in(root)
    assert structures(root) == blocks

    tidied = contents(root)
    assert not memory.tidy(clock()).actions
    assert contents(root) == tidied
    assert bool(changes.actions) == (name != "untouched-template")
    if changes.actions:
        memory.undo(clock())
    assert contents(root) == original
    memory.tidy(clock.advance(hours=1))
    assert contents(root) == original
    assert not memory.over_cap()


def test_a_persona_is_held_to_the_cap_by_whole_blocks(shared, memory, settings, clock):
    shutil.copytree(shared / "memory-folders" / "bastion-personas", settings.workspace_dir)
    lead, other = (settings.workspace_dir / "personas" / slug for slug in ("tech-lead", "tech"))
    untouched = contents(other)
    assert memory.over_cap()
    memory.tidy(clock())
    block = re.compile(r"\n<!-- pattern:(\S+) -->\n## \1\n\n(?:- \*\*.*\n){6}<!-- /pattern:\1 -->(?=\n)")
    kept, moved = ((lead / name).read_text() for name in ("memory.md", "index.md"))
    assert (len(block.findall(kept)), len(block.findall(moved))) == (8, 5)
    assert "WARM" not in kept
    assert "**Tier**: HOT" not in moved
    assert "| DECAYED HOT → WARM  | pattern:" in (lead / "weight-history.md").read_text().splitlines()[-1]
    assert contents(other) == untouched


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8-sig", "naïve"),
        ("utf-16", "写周报"),
        ("utf-16-be", "café"),
        ("cp1252", "Größe"),
        ("gbk", "先给结论再讲理由"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_untouched_bytes_stay_in_any_encoding(encoding, word, end, memory, hot, clock):
    text = f"---\ntags: [a\n---\n# Memory\n\n<!-- mine -->\n{bullets(120, word)}".replace("\n", end)
    hot.write_bytes(original := text.encode(encoding))
    memory.tidy(clock())
    after = hot.read_bytes().decode(encoding)
    assert after.encode(encoding) == hot.read_bytes()
    assert after.startswith(f"---{end}tags: [a{end}---{end}# Memory{end}")
    assert after.endswith(bullets(80, word, 40).replace("\n", end))
    assert numbers(hot.parent) == once_each(120)
    assert f"{word} N0x" in memory.found("N0x")
    memory.undo(clock())
    assert hot.read_bytes() == original


def test_mixed_line_ends_mode_and_symlink_survive(memory, hot, home, clock):
    real = home / "dotfiles" / "memory.md"
    write(real, "")
    real.write_bytes(original := b"".join(b"- note N%dx%s" % (n, b"\r\n" if n % 3 else b"\n") for n in range(120)))
    real.chmod(0o664)
    hot.symlink_to(real)
    memory.tidy(clock())
    assert hot.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o664
    assert real.read_bytes().endswith(original[original.index(b"- note N22x") :])
    memory.undo(clock())
    assert real.read_bytes() == original


@pytest.mark.parametrize(
    "head",
    ["---\ncustom: 1\n---\n", "---\nbad: [\n\n: x\n---\n", "\ufeff---\r\na: b\r\n---\r\n", "---\nunclosed: 1\n\n"],
)
def test_no_job_touches_or_doubles_front_matter(head, memory, hot, clock):
    files = [hot, hot.parent / "domains" / "general.md", hot.parent / "corrections.md"]
    for path in files:
        write(path, "")
        path.write_bytes((head + (bullets(130) if path == hot else "")).encode())
    memory.ensure_layout(clock())
    memory.tidy(clock())
    memory.remember("I use pnpm", now=clock())
    memory.review(clock.advance(days=40))
    for path in files:
        assert path.read_bytes().startswith(head.rstrip().encode())
        assert path.read_bytes().count(b"---") == head.count("---")
    assert numbers(hot.parent) == once_each(130)


def test_an_undecodable_file_is_left_alone_and_reported(memory, hot, warm, settings, clock):
    hot.write_bytes(original := ("- Всегда отвечай кратко\n" * 150).encode() + b"\xff")
    wait_for(lambda: stamp(hot).settled())  # until then it may be half saved, and gets no notice
    assert str(hot) in memory.tidy(clock()).warnings[0]
    assert memory.remember("I use pnpm", now=clock()).file == warm
    assert "left alone" in memory.review(clock()).report
    assert hot.read_bytes() == original
    assert len(list(settings.outbox_dir.glob("memory-unreadable*"))) == 1


def test_a_destination_that_cannot_hold_the_text_is_passed_over(memory, hot, warm, clock):
    write(warm, "")
    warm.write_bytes(original := "- café\n".encode("cp1252"))
    write(hot, bullets(120, "写周报"))
    memory.tidy(clock())
    assert warm.read_bytes() == original
    assert "写周报 N0x" in warm.with_name("general-2.md").read_text()
    assert "general-2.md" in hot.read_text()


@pytest.mark.parametrize("ending", ["```\nopen", "<!-- open", "a paragraph", "| a |\n|---|\n| b |", "- a list:"])
@pytest.mark.parametrize("line", ["- note N{}x", "  - note N{}x", "Note N{}x", "{0}. note N{0}x", "1、note N{}x"])
def test_nothing_is_swallowed_by_the_end_of_its_destination(ending, line, memory, hot, warm, clock):
    write(warm, ending)
    write(hot, "".join(line.format(number) + "\n" for number in range(110)))
    memory.tidy(clock())
    assert size(hot) <= 100
    assert numbers(hot.parent) == once_each(110)
    assert any(entry.text.endswith("N0x") and "\n" not in entry.text for _, entry in memory.tiers.entries())


def test_text_that_hot_memory_cannot_encode_is_kept_as_references(memory, hot, warm, clock):
    hot.write_bytes(original := "- café\n".encode("cp1252"))
    write(warm, "- 写周报\n")
    for _ in range(3):
        memory.note_uses(["写周报"], clock.advance(hours=1))
    memory.review(clock())
    memory.remember("I like 茶", now=clock())
    memory.reconcile(clock())
    assert [entry.text for entry in memory.hot_entries()] == ["café", "写周报", "I like 茶"]
    memory.undo(clock())
    memory.undo(clock())
    assert (hot.read_bytes(), warm.read_text()) == (original, "- 写周报\n")


def test_a_read_only_file_is_refused_before_anything_is_copied(memory, hot, warm, clock, monkeypatch):
    write(hot, bullets(120))
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions don't bind root
    with pytest.raises(BeckmannError, match="permissions"):
        memory.tidy(clock())
    assert not warm.exists()


def test_many_sections_and_blank_lines_do_not_defeat_the_cap(memory, hot, warm, clock):
    write(hot, "# M\n" + "\n" * 120 + "".join(f"## Topic {n}\n\n### Sub\n- note N{n}x\n\n---\n\n" for n in range(60)))
    memory.tidy(clock())
    assert size(hot) <= 100
    assert numbers(hot.parent) == once_each(60)
    assert "## Topic 0\n\n### Sub\n- note N0x\n" in warm.read_text()


def repeated(shape, count):
    return "# M\n\n" + "".join(shape.format(number) for number in range(count))


@pytest.mark.parametrize(
    "text",
    [
        repeated("<!-- about {0} -->\n- note N{0}x\n", 120),
        repeated("## Topic {0}\n<!-- about {0} -->\n- note N{0}x\n\n", 40),
        repeated("## Topic {0}\n- note N{0}x\n\nLast updated: 2026-01-02\n\n", 40),
        repeated("### Rule N{0}x\n", 130),
        repeated("[link {0}]: https://example.org/N{0}x\n", 120),
        repeated("## Topic {0}\n\n- note N{0}x\n\n---\n\n", 40),
        "<!--\n" + bullets(130) + "-->\n- live\n",
    ],
    ids=["comments", "section comments", "dates", "headings", "links", "rules", "one comment"],
)
def test_lines_that_are_no_entries_are_kept_once_and_do_not_defeat_the_cap(text, memory, hot, warm, clock):
    write(hot, text)
    assert not memory.tidy(clock()).warnings
    assert size(hot) <= 100
    lost = Counter(text.split("\n")) - Counter((hot.read_text() + warm.read_text()).split("\n"))
    assert set(lost) <= {""}
    assert set(numbers(hot.parent).values()) == {1}
    assert re.findall(r"about (\d+)", hot.read_text()) in ([], re.findall(r"N(\d+)x", hot.read_text()))
    assert not memory.tidy(clock()).actions
    memory.undo(clock())
    assert (hot.read_text(), warm.exists()) == (text, False)


@pytest.mark.parametrize("lead", ["Never do these:", "**Never**"])
def test_each_part_of_a_long_list_keeps_its_lead_in(lead, memory, hot, warm, clock):
    write(hot, f"# M\n\n{lead}\n{bullets(110)}")
    memory.tidy(clock())
    append(hot, bullets(30, start=110))
    memory.tidy(clock())
    assert numbers(hot.parent) == once_each(140)
    assert {entry.context for path, entry in memory.tiers.entries()} == {lead}
    assert hot.read_text().count(lead) == warm.read_text().count(lead) == 1
    memory.remember("I use pnpm", now=clock())
    assert [entry.for_prompt for entry in memory.hot_entries()][-2:] == [f"note N139x ({lead})", "I use pnpm"]


def test_tables_with_the_same_columns_stay_apart(memory, hot, warm, clock):
    for start, label in ((0, "Staging:"), (110, "Production:")):
        rows = "".join(f"| N{number}x |\n" for number in range(start, start + 110))
        append(hot, f"\n{label}\n\n| host |\n|---|\n{rows}")
        memory.tidy(clock.advance(days=8))
    expected = {f"N{number}x": f"{'Staging' if number < 110 else 'Production'}: › host" for number in range(220)}
    assert {entry.text: entry.context for _, entry in memory.tiers.entries()} == expected
    assert warm.read_text().count("| host |") == 2


@pytest.mark.parametrize(("word", "longer"), [("кот", "который"), ("über", "darüber"), ("caf", "café")])
def test_forget_takes_whole_words_in_any_alphabet(word, longer, memory, hot):
    write(hot, f"- {word.upper()} 1\n- {longer} 2\n- 用{word}吧\n")
    memory.forget(word)
    assert hot.read_text() == f"- {longer} 2\n"


def test_undo_keeps_what_others_did_since(memory, hot, warm, clock):
    write(hot, "# M\n\n## A\n" + bullets(60) + "\n## B\n" + bullets(60, start=60))
    original = hot.read_text()
    memory.tidy(clock())
    hot.write_text(hot.read_text().replace("note N70x", "edited N70x") + "- added N120x\n")
    warm.write_text(warm.read_text().replace("note N1x", "edited N1x").replace("- note N2x\n", ""))
    assert "2 entries" in memory.undo(clock()).warnings[0]
    expected = original.replace("note N70x", "edited N70x").replace("- note N1x\n- note N2x\n", "") + "- added N120x\n"
    assert [line for line in hot.read_text().splitlines() if not line.startswith(">")] in (
        expected.splitlines(),
        expected.replace("# M\n", "# M\n\n").splitlines(),
    )
    assert warm.read_text().endswith("## A\n- edited N1x\n")


def test_after_an_undo_only_further_growth_is_tidied(memory, hot, warm, clock):
    write(hot, bullets(120))
    memory.tidy(clock())
    append(hot, bullets(3, start=120))
    memory.undo(clock())
    assert hot.read_text() == bullets(123)
    assert not warm.exists()
    append(hot, bullets(5, start=123))
    memory.tidy(clock())
    assert size(hot) == 123
    assert bullets(22) in hot.read_text()
    memory.tidy(clock(), force=True)
    assert size(hot) == 100


def test_changes_are_undone_one_after_another(memory, hot, clock):
    write(hot, bullets(120))
    states = []
    for change in (
        memory.tidy,
        lambda now: memory.remember("I use npm", now=now),
        lambda now: memory.learn("No, I use pnpm", now=now),
        lambda now: memory.file_insight("BKM-20261219-001", "An insight", now=now),
    ):
        states.append(contents(hot.parent))
        change(clock.advance(minutes=1))
    for state in reversed(states):
        memory.undo(clock.advance(minutes=1))
        assert contents(hot.parent) == state


def test_a_snapshot_is_kept_and_announced_once(memory, hot, settings, clock):
    write(hot, bullets(120))
    memory.tidy(clock(), dry_run=True)
    assert not settings.outbox_dir.exists()
    memory.ensure_layout(clock())
    memory.tidy(clock())
    (copy,) = settings.state_dir.glob("snapshots/*/*.md")
    (notice,) = settings.outbox_dir.iterdir()
    assert copy.read_text() == bullets(120)
    assert str(copy.parent) in notice.read_text()


def test_a_new_folder_is_laid_out_and_logged_without_a_notice(memory, hot, settings, clock):
    created = {path.name for path in memory.ensure_layout(clock())}
    assert created >= {"memory.md", "corrections.md", "heartbeat-state.md", "projects", "domains", "archive"}
    assert "missing" in (hot.parent / "corrections.md").read_text()
    assert memory.ensure_layout(clock()) == []
    memory.remember("I use pnpm", now=clock())
    assert not settings.outbox_dir.exists()


@pytest.mark.parametrize("name", ["Jõgi", "café crème"])
def test_a_tidy_into_a_legacy_file_keeps_its_code_page_and_is_undone_whole(name, memory, hot, warm, clock):
    write(warm, "")
    warm.write_bytes("- déjà vu\n".encode("cp1252"))
    write(hot, bullets(120, name))
    before = contents(hot.parent)
    memory.tidy(clock())
    assert f"- {name} N0x\n".encode("cp1252") in warm.read_bytes()
    assert [entry.text for entry in memory.tiers.read(warm).entries][:2] == ["déjà vu", f"{name} N0x"]
    memory.reconcile(clock())
    assert numbers(hot.parent) == once_each(120)
    assert not memory.undo(clock()).warnings
    assert contents(hot.parent) == before

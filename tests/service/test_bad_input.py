"""The inbox is not trusted, and people save files in many ways."""

import os
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beckmann_agent.errors import BeckmannError
from beckmann_agent.pipeline.options.reading import parse_question
from tests.support.daemon import ROUTINE

UNUSABLE = {
    "empty.txt": (b"", "empty"),
    "blank.txt": (b" \r\n\t\n", "empty"),
    "invisible.txt": ("\u200b\n".encode(), "empty"),
    "binary.txt": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "UTF-8"),
    "undecodable.txt": ("Is this naïve, or déjà vu".encode() + b"\xff?", "UTF-8"),
    "large.txt": (b"a" * (256 * 1024 + 1), "256 KiB"),
    "photo.jpg": (b"hello", ".jpg"),
    "unclosed.md": (b"---\nescalate: yes\nWhy?", "closing"),
    "yaml.md": (b"---\nproject: [a\n---\nWhy?", "line"),
    "alias.md": (b"---\na: &a [x, x]\nb: [*a, *a]\n---\nWhy?", "alias"),
    "nested.md": (b"---\na: " + b"[" * 50_000 + b"\n---\nWhy?", "nest"),
    "consent.md": (b"---\nescalate: perhaps\n---\nWhy?", "neither yes nor no"),
    "typo.md": (b"---\npersna: tech\n---\nWhy?", "persona"),
    "project.md": (b"---\nproject: ../../x\n---\nWhy?", "plain name"),
    "thread.md": (b"---\nthread: /etc/x\n---\nWhy?", "plain name"),
    "persona.md": (b"---\npersona: ..\n---\nWhy?", ".."),
    "broken.json": (b'{"question": "Why?",}', "line 1"),
    "keyless.json": (b'{"text": "Why?"}', "question"),
    "abyss.json": (b"[" * 100_000, "nested"),
    "orphan.reply": (b"yes", "no offer or answer"),
}


def test_unusable_files_get_an_error_and_the_daemon_goes_on(desk):
    for name, (content, _) in UNUSABLE.items():
        desk.drop(name, content)
    desk.drop("zz.txt", ROUTINE)
    desk.run_once()
    for name, (content, mention) in UNUSABLE.items():
        error = desk.read(f"{name.partition('.')[0]}.error.md")
        assert mention in error.partition("**Cause:**")[2], name
        assert "**Remedy:**" in error
        assert (desk.inbox / "failed" / name).read_bytes() == content
    assert [name for name in desk.results() if "error" not in name] == ["zz.answer.md"]


def test_links_pipes_folders_and_odd_names_are_refused(desk, tmp_path):
    (tmp_path / "outside").mkdir()
    secret = tmp_path / "outside/secret"
    secret.write_text("the vault code")
    desk.drop("folder/inner.txt", ROUTINE)
    desk.drop("n" * 251 + ".txt", ROUTINE)
    desk.drop("two\nlines.txt", ROUTINE)
    desk.drop(os.fsdecode(b"caf\xe9.txt"), ROUTINE)
    (desk.inbox / "link.txt").symlink_to(secret)
    for ours in ("done", "failed", "deep"):
        (desk.inbox / ours).symlink_to(secret.parent)
    os.mkfifo(desk.inbox / "pipe")
    desk.run_once()
    assert len(desk.results()) == len(list((desk.inbox / "failed").iterdir())) == 9
    assert all(name.endswith(".error.md") and "vault" not in desk.read(name) for name in desk.results())
    assert list(secret.parent.iterdir()) == [secret]
    assert (desk.inbox / "failed/folder/inner.txt").exists()


def test_litter_is_left_alone(desk):
    names = [".q.txt.swp", "q.txt~", "4913", "#q.txt#", "q.txt.part", "q.crdownload", "~$q.txt", "Thumbs.db", "q.tmp"]
    names += ["q.sync-conflict-20261220-1-A.txt", "q (Ana's conflicted copy 2026-12-20).txt", ".stfolder/x"]
    paths = [desk.drop(name, ROUTINE) for name in names]
    desk.run_once()
    assert desk.results() == []
    assert all(path.exists() for path in paths)


def test_names_that_only_resemble_litter_are_questions(desk):
    for name in ("sediments", "essay.part-2.txt", "sedK3x9Qa", "q.txt.tmp.4242.17"):
        desk.drop(name, ROUTINE)
    desk.run_once()
    assert desk.results() == ["essay.part-2.answer.md", "sediments.answer.md"]


def test_encodings_and_line_ends_read_alike(desk):
    text = "---\nproject: café\n---\nHow do I rename “menü.txt”?\nThanks"
    names = []
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"):
        for number, ending in enumerate(("\n", "\r\n", "\r")):
            names.append(f"{encoding}_{number}")
            desk.drop(f"{names[-1]}.txt", text.replace("\n", ending).encode(encoding))
    desk.run_once()
    read = {(desk.result(name).question, desk.result(name).project) for name in names}
    assert read == {("How do I rename “menü.txt”?\nThanks", "café")}


def test_what_the_daemon_creates_is_private(desk):
    desk.run_once()
    desk.drop("deep/q.txt", "What is consciousness?").chmod(0o600)
    desk.run_once()
    assert [path for path in desk.home.rglob("*") if stat.S_IMODE(path.lstat().st_mode) & 0o077] == []


@pytest.mark.parametrize("written", ["no", "007", "2026-01-02", "हिन्दी", "cafe\u0301"])
def test_names_are_read_as_written(written):
    assert parse_question("q", f"---\nproject: {written}\n---\nWhy?").project == written


def test_text_pasted_from_a_web_page_or_a_terminal_reads_as_typed():
    question = parse_question("q", "---\nescalate:\xa0no\n---\n\x1b[32mWhy\xa0not?\x1b[0m")
    assert (question.text, question.consent) == ("Why not?", "no")


PIECES = [
    "---\n",
    "escalate",
    "project",
    "fresh",
    "question",
    ": ",
    "\n",
    "[",
    "{",
    "}",
    '"',
    "&a",
    "*a",
    "!!",
    "? ",
    "- ",
    ",",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join), st.booleans())
def test_any_text_is_a_question_or_a_clear_refusal(text, is_json):
    try:
        question = parse_question("q", text, is_json=is_json)
    except BeckmannError as error:
        assert error.cause and error.remedy
    else:
        assert question.text.strip()
        assert question.consent is None or "escalate" in text.lower()

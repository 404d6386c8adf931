"""Special, oversized and damaged files, full disks and control characters."""

import errno
import fcntl
import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest
from loguru import logger

from beckmann_agent.errors import BeckmannError, explained
from beckmann_agent.storage import database
from beckmann_agent.storage.bounded import MOST_BYTES, read_file
from beckmann_agent.storage.database import Database
from beckmann_agent.storage.files import write_atomic, write_if_changed
from beckmann_agent.storage.lines import Lines
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.records import load_record
from beckmann_agent.storage.shared.file import append_text, edit_text
from beckmann_agent.storage.terminal import guard_output, harmless
from beckmann_agent.storage.text import read_text, readable_text

TABLE = ["CREATE TABLE notes (number INTEGER PRIMARY KEY, words TEXT)"]
INSERT = "INSERT INTO notes (words) VALUES (?)"


def oversized(path):
    with path.open("wb") as file:
        file.truncate(100 * MOST_BYTES)


SPOILERS = {
    "a pipe": os.mkfifo,
    "a device": lambda path: path.symlink_to("/dev/zero"),
    "a loop": lambda path: path.symlink_to(path.name),
    "too large": oversized,
}


@pytest.fixture
def warnings():
    logged = []
    logger.add(lambda message: logged.append(message.record["message"]), level="WARNING")
    return logged


@pytest.mark.parametrize("kind", SPOILERS)
def test_a_special_or_oversized_file_is_refused_by_name(tmp_path, kind, warnings):
    SPOILERS[kind](path := tmp_path / "a.md")
    lines = Lines(path, dict, dict)
    for use in (read_text, lambda p: edit_text(p, str.upper), lambda p: append_text(p, "x"), lambda _: lines.read()):
        with pytest.raises(BeckmannError, match=f"{path}: .*{kind}"):
            use(path)
    assert readable_text(path) == readable_text(path) == ""
    assert [kind in each and str(path) in each for each in warnings] == [True]


@pytest.mark.parametrize("kind", SPOILERS)
def test_one_in_place_of_a_file_of_our_own_gives_way(tmp_path, kind):
    for name in ("page.md", "record.json", "a.db", "b.db-journal"):
        SPOILERS[kind](tmp_path / name)
    assert write_if_changed(tmp_path / "page.md", "new")
    assert load_record(tmp_path / "record.json") == {}
    (tmp_path / "b.db").write_bytes(b"")
    for name in ("a.db", "b.db"):
        with closing(Database(tmp_path / name, TABLE)) as file:
            assert file.execute("SELECT count(*) FROM notes")[0][0] == 0
    assert os.path.lexists(tmp_path / "record.json.corrupt")


def test_a_file_of_exactly_the_limit_is_read(tmp_path):
    (path := tmp_path / "a").write_bytes(b"12345")
    assert read_file(path, 5) == b"12345"
    with pytest.raises(BeckmannError, match="too large: 5 bytes"):
        read_file(path, 4)


def test_a_loop_of_links_hides_no_other_note(tmp_path):
    SPOILERS["a loop"](tmp_path / "a.md")
    (tmp_path / "b.md").touch()
    assert markdown_files(tmp_path) == [tmp_path / "b.md"]


@pytest.mark.parametrize("damage", [b"\0" * 40, "é ü ñ ö ".encode() + b"\xff"])
def test_an_error_in_a_text_gives_file_and_line(tmp_path, damage, warnings):
    (path := tmp_path / "a.md").write_bytes("- café\r\n- naïve\r\n- ".encode() + damage + b"\r\n- more\r\n")
    for use in (read_text, lambda p: edit_text(p, str.upper)):
        with pytest.raises(BeckmannError, match=f"^{path}: .*line 3"):
            use(path)
    assert readable_text(path, quiet=True) == readable_text(path) == ""
    assert [f"{path} is not read" in each and "line 3" in each for each in warnings] == [True]


def test_a_damaged_record_is_named_with_its_line(tmp_path, warnings):
    (path := tmp_path / "log.jsonl").write_text('{"a": 1}\n\n{"a"\n')
    assert Lines(path, dict, dict).read() == [{"a": 1}]
    assert warnings == [f"Skipped line 3 of {path}, which cannot be read."]


def no_room(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_full_disk_says_so_and_names_the_file(tmp_path, monkeypatch):
    (path := tmp_path / "a.md").write_text("a\n")
    monkeypatch.setattr(os, "fsync", no_room)
    for write in (write_atomic, append_text):
        with pytest.raises(OSError, match="No space") as raised:
            write(path, "b")
        assert explained(raised.value).cause == f"The disk is full: there is no space left for {path}."


@pytest.fixture
def notes(tmp_path):
    with closing(Database(tmp_path / "notes.db", TABLE)) as file:
        file.atomically(lambda connection: connection.executemany(INSERT, [(json.dumps(["word"] * 50),)] * 200))
        file.close()
        yield file


def test_sqlites_full_disk_says_so_too_and_can_be_tried_again(notes, monkeypatch):
    notes.execute("PRAGMA max_page_count = 1")
    monkeypatch.setattr(os, "fsync", no_room)
    with pytest.raises(sqlite3.OperationalError, match=f"^The disk is full.*{notes.path}"):
        notes.execute(INSERT, ["x" * 100_000])
    assert notes.generation == 0


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:4096] + bytes(8192) + data[12288:],
        lambda data: data[:20000],
        lambda data: data.replace(b"words TEXT", b"wards TEXT"),
        lambda data: data.replace(b"CREATE TABLE", b"CR\xffATE TABLE"),
        lambda data: data.replace(b'"word"]', b'"wo\xffd"]'),
        lambda data: data.replace(b'"word"]', bytes(7)),
        lambda data: data[:60] + b"\x7f" + data[61:],
    ],
    ids=["hole", "cut", "column", "schema", "text", "row", "version"],
)
def test_work_that_meets_damage_is_done_again_in_a_new_file(notes, spoil, warnings):
    notes.path.write_bytes(spoil(notes.path.read_bytes()))

    def work(connection):
        connection.execute(INSERT, ["[]"])
        return notes.built(lambda row: json.loads(row[0]), "SELECT words FROM notes")

    assert notes.atomically(work) == [[]]
    assert warnings == [f"{notes.path} was damaged and has been set aside as notes.db.corrupt."]


def test_a_wrong_statement_costs_no_data(notes):
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        notes.execute("SELECT nothing_there FROM notes")
    assert notes.execute("SELECT count(*) FROM notes")[0][0] == 200


def test_the_second_to_meet_damage_spares_the_new_file(notes):
    with closing(Database(notes.path, TABLE)) as other:
        notes.check(), other.check()
        notes.discard()
        notes.execute(INSERT, ["new"])
        other.discard()
        assert other.execute("SELECT words FROM notes")[0][0] == "new"


def test_writers_take_turns_and_readers_do_not_wait(notes, monkeypatch):
    notes.execute(INSERT, ["a"])
    monkeypatch.setattr(database, "_PATIENCE", 0.01)
    with notes.path.with_name("notes.db-wal").open("rb") as log:
        fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)  # as another process does, from its commit to its checkpoint
        assert notes.execute("SELECT count(*) FROM notes")[0][0] == 201
        for write in (lambda: notes.execute(INSERT, ["b"]), lambda: notes.atomically(bool), notes.scrub):
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                write()


def test_no_control_character_is_printed(capsys, monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, getattr(sys, name))
    guard_output()
    for stream in (sys.stdout, sys.stderr):
        print("\x1b[31mred\x1b[0m \x1b]0;title\x07 \x9b2J a\rb\tc é", file=stream)
    assert set(capsys.readouterr()) == {"red \\u001b]0;title\\u0007 \\u009b2J a\\u000db\tc é\n"}


def test_json_keeps_its_meaning():
    text = "".join(map(chr, range(256))) + "\x1b[31m\\\x9b"
    assert json.loads(harmless(json.dumps(text, ensure_ascii=False))) == text

"""A question that is typed into a note which saves itself."""

import os
import time

import pytest

from beckmann_agent.service.inbox import typing
from beckmann_agent.storage.stamps import stamp
from tests.support.daemon import DEEP


@pytest.fixture
def in_vault(desk):
    (desk.home / "beckmann/.obsidian").mkdir(parents=True)


@pytest.mark.parametrize(
    ("name", "text", "pause"),
    [
        ("a.md", "", None),
        ("a.md", "---\ntags: [x]\n---\n# \n", None),
        ("a.md", "What is co", typing.UNFINISHED),
        ("a.md", "We keep failing.", typing.STATED),
        ("a.md", "What is consciousness?\n", typing.ASKED),
        ("a.reply.md", "yes", typing.ASKED),
        ("a.txt", "What is co", 0),
    ],
)
def test_the_less_finished_a_note_looks_the_longer_it_is_left(desk, in_vault, name, text, pause):
    path = desk.drop(name, text)
    os.utime(path, (time.time() + 100,) * 2)
    assert typing.pause_for(path, stamp(path), once=False) == pause
    os.utime(path, (time.time() - 100,) * 2)
    assert typing.pause_for(path, stamp(path), once=False) == (None if pause is None else 0)


def test_an_empty_note_is_left_alone_anywhere(desk):
    desk.drop("Untitled.md", "")
    desk.run_once()
    assert (desk.waiting(), desk.results()) == (["Untitled.md"], [])


@pytest.mark.slow
def test_only_the_whole_question_is_taken(desk, in_vault, monkeypatch):
    monkeypatch.setattr(typing, "ASKED", 0.2)
    desk.start()
    for typed in ("", "What is co", DEEP):
        desk.drop("Untitled.md", typed)
        time.sleep(0.4)
    desk.wait("Untitled.offer.md")
    assert (desk.result("Untitled").question, desk.results()) == (DEEP, ["Untitled.offer.md"])

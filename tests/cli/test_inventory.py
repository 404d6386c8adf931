"""`memory list`, `history --since`, the weekly report's lines, and what an export holds."""

import json
import zipfile
from datetime import datetime, timedelta

import pytest


def test_list_by_tier_and_project(beckmann):
    beckmann("memory", "add", "I like tea.")
    beckmann("memory", "add", "--project", "shop", "The till closes at six.")

    def texts(*options):
        return [each["text"] for each in json.loads(beckmann("memory", "list", "--json", *options).stdout)]

    assert texts() == ["I like tea.", "The till closes at six."]
    assert (texts("--tier", "hot"), texts("--project", "Shop")) == (["I like tea."], ["The till closes at six."])
    assert "projects/shop.md [warm]" in beckmann("memory", "list").stdout


def test_history_since(desk, beckmann):
    today = datetime.now().astimezone()
    for days, text in ((20, "I like tea."), (0, "The cat is called Miso.")):
        desk.clock.now = today - timedelta(days=days)
        desk.agent().remember(text)
    for since in ("7d", "3 days ago", "yesterday", str(today.date() - timedelta(days=2))):
        listed = beckmann("memory", "history", "--since", since).stdout
        assert "Miso" in listed and "tea" not in listed, since
    assert "no day" in beckmann("memory", "history", "--since", "whenever", code=2).stderr


def test_the_weekly_report_and_home_show_the_lines_that_were_added(desk):
    agent = desk.agent()
    agent.ask("We decided to move the warehouse to Leeds. How do I list hidden files?")
    assert "warehouse to Leeds" in agent.heartbeat().report
    assert "Learned: " in (week := desk.read("home.md").partition("this week")[2]) and "MEMORY.md)" in week


@pytest.mark.parametrize("kind", ["zip", "json", "md"])
def test_an_export_has_the_workspaces_notes(desk, beckmann, tmp_path, kind):
    names = ("memory/2026-12-01.md", "MEMORY.md", "USER.md", "notes/deep/a.md")
    for number, name in enumerate(names):
        (desk.workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (desk.workspace / name).write_text(f"- Quokka {number} lives here.\n")
    beckmann("memory", "add", "I like tea.")
    beckmann("memory", "export", str(file := tmp_path / f"all.{kind}"))
    if kind == "zip":
        assert set(zipfile.ZipFile(file).namelist()) >= {"memory.md", *(f"workspace/{name}" for name in names)}
    else:
        assert all(words in file.read_text() for words in ("I like tea", *(f"Quokka {n}" for n in range(4))))

"""Deep answers from a graph of someone's own field, and the manual's walk to one."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from textwrap import dedent

from beckmann_agent import Agent
from beckmann_agent.settings import load_settings
from tests.support.commands import in_process

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manuals_walk(home, monkeypatch):
    page = (DOCS / "own-graph.md").read_text(encoding="utf-8")
    notes = shutil.copytree(DOCS / "examples/sourdough", home / "sourdough")
    monkeypatch.chdir(home)
    assert len(list(notes.iterdir())) == 10
    assert dedent(re.search(r"(?s)```markdown\n(.*?) *```", page)[1]) == (notes / "Overproofing.md").read_text()
    steps = "".join(map(dedent, re.findall(r"(?s)```console\n(.*?) *```", page))).split("$ ")[1:]
    assert len(steps) == 6
    for command, *shown in map(str.splitlines, steps):
        program, *arguments = shlex.split(command)
        if program == "beckmann":
            printed = in_process(*arguments)
            assert [line for line in shown if line not in printed] == [], printed
        elif program == "export":
            monkeypatch.setenv(*arguments[0].replace("$PWD", os.fspath(home)).split("="))
        else:
            subprocess.run(["sh", "-c", command], check=True)


def test_a_running_agent_follows_edits_and_applies_no_method_that_the_graph_lacks(tmp_path):
    (notes := tmp_path / "weather").mkdir()
    (notes / "Smog.md").write_text("Winter smog gathers in a valley.\n\nanswered by:: [[Quick fix]]")
    (notes / "Quick fix.md").write_text("Banning cars from the valley for a day of winter smog.")
    question = "Will winter smog gather in the valley by 2040?"
    with Agent(load_settings(graph=str(notes))) as agent:
        first = agent.ask(question, escalate=True)
        (notes / "Smog.md").write_text("Winter smog will gather in the valley while stoves burn wood.")
        second = agent.ask(question, escalate=True)
    assert (first.route, first.path) == ("graph", [["Smog", "answered by", "Quick fix"]])
    assert "method" not in first.answer and "Red flag" not in first.answer
    assert ("stoves burn wood" in second.answer, second.path) == (True, [])

"""The manual is true: its reference is current, its links lead somewhere, and its commands run."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from beckmann_agent.cli.app import build

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"))


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("beckmann ")]


def test_the_generated_pages_are_current():
    for page, content in runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]().items():
        assert page.read_text(encoding="utf-8") == content, "run scripts/generate-docs"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"(?ms)^`{3,}.*?^`{3,}$|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_a_pages_commands_run_in_order_in_an_empty_home(page, home, monkeypatch):
    monkeypatch.setenv("BECKMANN_SETTLE_TIME", "0.05")
    for line in commands(page):
        script = f'beckmann() {{ {shlex.quote(sys.executable)} -m beckmann_agent "$@"; }}; {line}'
        done = subprocess.run(["sh", "-c", script], cwd=home, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        assert "Could not" not in done.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_a_pages_python_runs(page, home):
    script = "\n".join(blocks(page, "python"))
    done = subprocess.run([sys.executable, "-c", script], cwd=home, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_every_command_that_is_only_shown_has_real_names_and_flags():
    shown = [line for page in PAGES for block in blocks(page, "text") for line in block.splitlines()]
    lines = [line for line in shown if line.startswith("beckmann ")]
    root = typer.main.get_command(build())
    assert lines
    for line in lines:
        command, words = root, shlex.split(line.partition(" | ")[0], comments=True)[1:]
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        flags = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
        assert command is not root and {word for word in words if word.startswith("--")} <= flags, line

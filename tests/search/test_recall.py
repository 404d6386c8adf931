"""Search as it ships: through `Agent`, with the real splitter."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from beckmann_agent import Agent


def test_every_kind_of_file_is_searched(settings):
    files = {
        settings.memory_dir / "memory.md": "hot",
        settings.memory_dir / "projects" / "shop.md": "warm",
        settings.memory_dir / "archive" / "old.md": "cold",
        settings.workspace_dir / "memory" / "2026-01-05.md": "daily",
    }
    for path in files:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("# Notes\n\n- The quokka is in the shed\n")
    with Agent.open(settings) as agent:
        found = {(Path(hit.file), hit.tier, hit.line) for hit in agent.search("quokka")}
    assert found == {(path, tier, 3) for path, tier in files.items()}


@pytest.mark.slow
def test_locomo_recall_by_words_alone(shared):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2] / "scripts")}
    command = [sys.executable, "-m", "benchmarks", "locomo", "--words-only"]
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert float(re.search(r"recall@10, \d+ questions\s+(\S+)", output)[1]) >= 0.75

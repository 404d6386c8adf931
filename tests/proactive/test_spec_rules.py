import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_every_file_that_the_table_names_exists():
    named = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs" / "spec-rules.md").read_text())
    assert named
    assert [name for name in named if not (ROOT / "daemon" / "beckmann_agent" / name).is_file()] == []

"""The public functions, on files and on a store that has nothing but the port's four methods."""

import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loguru import logger

from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.personas import (
    FileSystemAdapter,
    MemoryTier,
    Pattern,
    PromotionPersistenceProtocol,
    conflict_resolution,
    decay_pattern,
    promote_pattern,
)
from beckmann_agent.personas.weights import listed_in, write_weight
from beckmann_agent.storage.markup import one_line
from tests.personas.helpers import blocks, contents, history

NOW = datetime(2025, 1, 15, 10, 30, tzinfo=UTC)
HOT, WARM, COLD = MemoryTier


def pattern(*days_ago, **fields):
    occurrences = [NOW - timedelta(days=days) for days in days_ago]
    return replace(Pattern("deploy-checklist", "tech-lead", "Checks the list", WARM, 3, 0.9, occurrences), **fields)


class Dictionary:
    def __init__(self, weight):
        self._weight, self._patterns, self.lines = weight, {}, []

    def get_pattern(self, persona_slug, pattern_id):
        return deepcopy(self._patterns.get((persona_slug, pattern_id)))

    def save_pattern(self, pattern):
        self._patterns[pattern.persona_slug, pattern.id] = deepcopy(pattern)

    def get_current_weight(self, persona_slug):
        return self._weight

    def append_promotion_history(self, persona_slug, timestamp, pattern_id, action, justification):
        self.lines.append((action, f"pattern:{pattern_id}", justification))


class Files(FileSystemAdapter):
    def __init__(self, root, weight):
        super().__init__(personas_dir=root / "personas", user_md_path=root / "USER.md")
        write_weight(root / "USER.md", "tech-lead", weight)
        self.folder = root / "personas/tech-lead"

    @property
    def lines(self):
        return history(self.folder) if self.folder.exists() else []


@pytest.fixture(params=["files", "dictionary"])
def store(request, tmp_path):
    return Dictionary if request.param == "dictionary" else lambda weight: Files(tmp_path, weight)


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path, 0.9)


def tier(adapter):
    return adapter.get_pattern("tech-lead", "deploy-checklist").tier


@pytest.mark.parametrize(
    ("days_ago", "count"),
    [((0, 1, 2), 3), ((0, 1, 2, 3), 4), ((0, 3, 7), 3), ((0, 0, 0), 3), ((6, 8, 9), 3), ((0, 1, 2, 40), 3)],
)
def test_three_occurrences_in_seven_days_promote(store, days_ago, count):
    adapter, mine = store(0.9), pattern(*days_ago)
    assert isinstance(adapter, PromotionPersistenceProtocol)
    assert promote_pattern(mine, adapter, is_crisis=False, now=NOW) is True
    assert (mine.tier, mine.updated_at, tier(adapter)) == (HOT, NOW, HOT)
    reason = f"Promotion criteria met: {count} occurrences in last 7 days, current_weight=0.9000"
    assert adapter.lines == [("PROMOTED WARM → HOT", "pattern:deploy-checklist", reason)]


@pytest.mark.parametrize("is_crisis", [False, True])
@pytest.mark.parametrize("days_ago", [(), (0, 1), (0, 3, 7.01), (8, 9, 10), (0, 30, 31, 32), (0, -1, -2)])
def test_fewer_do_not_even_in_a_crisis(store, days_ago, is_crisis):
    adapter, mine = store(0.9), pattern(*days_ago)
    assert promote_pattern(mine, adapter, is_crisis, now=NOW) is False
    assert (mine.tier, adapter.lines) == (WARM, [])


def test_the_gate_reads_the_current_weight_and_not_the_patterns(store):
    adapter = store(0.2999)
    assert promote_pattern(pattern(0, 1, 2), adapter, now=NOW) is False
    assert tier(adapter) == WARM
    assert adapter.lines == [("KEPT WARM", "pattern:deploy-checklist", "Weight gate: current_weight=0.2999 < 0.3")]
    assert promote_pattern(pattern(0, 1, 2, persona_weight=0.1), store(0.3), now=NOW) is True


def test_a_crisis_bypasses_the_gate_while_it_lasts(store):
    adapter = store(0.1)
    assert promote_pattern(pattern(0, 1, 2), adapter, is_crisis=True, now=NOW) is True
    assert adapter.lines[0][2] == "Crisis priority: 3 occurrences (crisis override — weight gate bypassed)"
    assert promote_pattern(pattern(0, 1, 2, id="later"), adapter, now=NOW) is False


def test_promoting_again_updates_the_pattern_and_not_the_history(store):
    adapter, later = store(0.8), NOW + timedelta(hours=1)
    promote_pattern(pattern(0, 1, 2), adapter, now=NOW)
    assert promote_pattern(pattern(0, 1, 2, persona_weight=0.4), adapter, now=later) is True
    stored = adapter.get_pattern("tech-lead", "deploy-checklist")
    assert (stored.tier, stored.updated_at, stored.persona_weight, len(adapter.lines)) == (HOT, later, 0.8, 1)


def test_decay_goes_down_and_is_logged_once(store):
    adapter, mine = store(0.9), pattern(tier=HOT)
    for target in (WARM, WARM, COLD):
        decay_pattern(mine, target, "Unused", adapter, now=NOW)
        assert mine.tier == tier(adapter) == target
    assert [line[0] for line in adapter.lines] == ["DECAYED HOT → WARM", "DECAYED WARM → COLD"]
    with pytest.raises(UsageError, match="cannot decay"):
        decay_pattern(mine, HOT, "Up", adapter)


def test_without_now_the_clock_is_read_and_times_need_no_offset(store):
    occurrences = [datetime.now(UTC).replace(tzinfo=None)] * 3
    assert promote_pattern(pattern(occurrences=occurrences), store(0.9)) is True


@pytest.mark.parametrize(
    ("better", "criterion"),
    [
        ({"specificity": 4, "updated_at": NOW - timedelta(days=9), "persona_weight": 0.1}, "specificity"),
        ({"updated_at": NOW + timedelta(seconds=1), "persona_weight": 0.1}, "recency"),
        ({"persona_weight": 0.91}, "weight"),
    ],
)
def test_conflicts_go_by_specificity_recency_and_weight(better, criterion):
    loser, winner, logged = pattern(0), pattern(0, id="winner", **better), []
    logger.enable("beckmann_agent")
    logger.add(logged.append, format="{message}")
    assert conflict_resolution(loser, winner) is conflict_resolution(winner, loser, now=NOW) is winner
    assert logged[0].endswith(f"winner wins by {criterion}\n")


def test_a_tie_goes_to_the_first():
    first, second = pattern(0), pattern(0, id="second")
    assert conflict_resolution(first, second) is first
    assert conflict_resolution(second, first) is second


def test_the_history_is_written_as_specified(files):
    mine = pattern(0, 1, 2, 3)
    promote_pattern(mine, files, now=NOW)
    decay_pattern(mine, WARM, "Pattern not accessed in 14 days", files, now=datetime(2025, 1, 22, 9, tzinfo=UTC))
    assert (files.folder / "weight-history.md").read_text() == (
        "# Weight History\n\n"
        "- 2025-01-15T10:30:00+00:00 | PROMOTED WARM → HOT | pattern:deploy-checklist | "
        "Promotion criteria met: 4 occurrences in last 7 days, current_weight=0.9000\n"
        "- 2025-01-22T09:00:00+00:00 | DECAYED HOT → WARM  | pattern:deploy-checklist | "
        "Pattern not accessed in 14 days\n"
    )


def test_the_first_write_creates_the_folder_and_reading_does_not(files):
    assert files.get_pattern("tech-lead", "deploy-checklist") is None
    assert not files.folder.parent.exists()
    files.save_pattern(pattern(0))
    assert {path.name for path in files.folder.iterdir()} == {"memory.md", "index.md", "archive", "weight-history.md"}
    assert (files.folder / "memory.md").read_text() == "# HOT Memory — tech-lead\n"


def test_a_block_is_in_the_file_of_its_tier_and_no_other(files):
    places = {HOT: "memory.md", WARM: "index.md", COLD: "archive/general.md"}
    for wanted in (WARM, HOT, HOT, COLD, WARM):
        files.save_pattern(mine := pattern(2, 1, tier=wanted))
        assert files.get_pattern("tech-lead", mine.id) == mine
        assert [held for held, name in places.items() if blocks(files.folder / name)] == [wanted]


def test_the_last_ten_occurrences_are_kept(files):
    files.save_pattern(pattern(*range(15)))
    assert files.get_pattern("tech-lead", "deploy-checklist").occurrences == pattern(*range(9, -1, -1)).occurrences


def test_the_cap_holds_by_whole_blocks(files):
    for number in range(12):
        assert promote_pattern(pattern(0, 1, 2, id=f"p{number}", description=f"Rule {number}"), files, now=NOW)
        assert len((files.folder / "memory.md").read_text().splitlines()) <= 100
        assert f"p{number}" in blocks(files.folder / "memory.md")
    warm = blocks(files.folder / "index.md")
    assert (len(warm), {block["tier"] for block in warm.values()}) == (4, {"WARM"})
    assert {line[1] for line in files.lines if line[0].startswith("DECAYED")} == {f"pattern:{name}" for name in warm}


def test_what_others_added_to_a_block_or_mangled_in_it_stays(files):
    files.save_pattern(pattern(0, tier=HOT))
    hot = files.folder / "memory.md"
    text = hot.read_text().replace("**Specificity**: 3", "**Specificity**: high\n- **Source**: chat")
    hot.write_bytes(text.replace("\n", "\r\n").encode())
    files.save_pattern(replace(files.get_pattern("tech-lead", "deploy-checklist"), persona_weight=0.5))
    assert hot.read_bytes() == text.replace("0.9000", "0.5000").replace("\n", "\r\n").encode()


PIECES = ["<!-- /pattern:a -->", "<!-- pattern:b -->", "\n- **Tier**: COLD", "\n# ", "```", "`", " | ", "List<T>", "中"]


@settings(max_examples=25)
@given(pieces=st.lists(st.sampled_from([*PIECES, r"\1", "[x](y)", " "]), max_size=5))
def test_any_description_or_reason_stays_text(tmp_path_factory, pieces):
    files, text = Files(tmp_path_factory.mktemp("text"), 0.9), "Say " + "".join(pieces)
    decay_pattern(pattern(id="a", description=text, tier=HOT), WARM, text, files, now=NOW)
    assert (list(blocks(files.folder / "index.md")), len(files.lines)) == (["a"], 1)
    assert files.get_pattern("tech-lead", "a").description == one_line(text)


@pytest.mark.parametrize(
    "fields",
    [
        *({"persona_slug": slug} for slug in ("..", "../x", "a/b", "/x", "", ".", "a\n")),
        *({"id": name} for name in ("", "a -->", "a\nb", "a | b")),
    ],
)
def test_a_bad_slug_or_id_writes_nothing(files, tmp_path, fields):
    before = contents(tmp_path)
    with pytest.raises(UsageError):
        promote_pattern(pattern(0, 1, 2, **fields), files, now=NOW)
    assert contents(tmp_path) == before


def test_upstream_folders_open_unchanged_and_slugs_match_exactly(upstream):
    before, adapter = contents(upstream), FileSystemAdapter(upstream / "personas", upstream / "USER.md")
    assert [adapter.get_current_weight(slug) for slug in ("tech", "tech-lead", "tec")] == [0.2, 0.9, 0.0]
    assert adapter.get_pattern("tech", "review").description.startswith("Checks a circuit")
    assert adapter.get_pattern("tech-lead", "review").description.startswith("Reads the tests")
    assert adapter.get_pattern("tech", "review-size") is None
    for name in ("review", "breadboard"):
        adapter.save_pattern(adapter.get_pattern("tech", name))
    assert before.items() <= contents(upstream).items()
    breadboard = adapter.get_pattern("tech", "breadboard")
    assert promote_pattern(breadboard, adapter, is_crisis=True, now=breadboard.occurrences[-1])
    assert blocks(upstream / "personas/tech/memory.md")["breadboard"]["tier"] == "HOT"


def test_a_weight_change_touches_one_number(upstream):
    user = upstream / "USER.md"
    user.write_bytes(before := user.read_bytes().replace(b"\n", b"\r\n"))
    write_weight(user, "tech", 0.75)
    assert user.read_bytes() == before.replace(b"current_weight: 0.2\r", b"current_weight: 0.7500\r")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Me\n\n---\nNo front matter\n---\n",
        "---\n---\nBody",
        "---\nname: Zoë\n---\n",
        "---\npersonas:\nname: x\n---\n",
        "---\npersonas: []  # none\nname: x\n---\n",
        "---\npersonas:\n- slug: tech-lead\n  current_weight: 1\n---\n",
        "---\npersonas:\n    - slug: home\n      tags:\n        - a\n      note: |\n        b\n# end\nname: x\n---\n",
        "---\npersonas:\n  - slug: tech\n    tags: [a]\n  - slug: home\n    current_weight: 0.1\n---\n",
        "---\npersonas:\n  - slug: tech\n    current_weight:\n---\n",
        "---\npersonas: [{slug: tech, current_weight: 'high'}]\n---\n",
    ],
)
def test_a_weight_goes_into_any_user_file(tmp_path, text):
    (user := tmp_path / "USER.md").write_text(text)
    before = listed_in(user)
    write_weight(user, "tech", 0.7)
    after = listed_in(user)
    assert after["tech"].weight == 0.7
    assert all(after[slug] == before[slug] for slug in before if slug != "tech")
    assert all(line in user.read_text() for line in text.splitlines() if "personas:" not in line)
    assert next(slug for slug in after if slug.startswith("tech")) == "tech"  # upstream takes the first that fits


@pytest.mark.parametrize("front", ["personas: [a\n", "personas: tech\n", "personas: [{slug: home}]\n", "a: [b\n"])
def test_a_user_file_that_cannot_take_a_weight_is_left_alone(tmp_path, front):
    (user := tmp_path / "USER.md").write_text(f"---\n{front}---\n")
    with pytest.raises(BeckmannError, match=r"USER\.md"):
        write_weight(user, "tech", 0.7)
    assert user.read_text() == f"---\n{front}---\n"


def test_importing_the_roster_loads_nothing_heavy():
    script = "import sys, beckmann_agent.personas.roster; print({'numpy', 'yaml'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"

"""The index follows the files, at the cost of the change and no more."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.models.protocol import ModelUnavailableError
from beckmann_agent.search import texts
from tests.search.folder import RecordingEmbedder

MANY = [f"note number {n} about item{n}" for n in range(300)]


def stored_bytes(settings):
    return b"".join(path.read_bytes() for path in settings.state_dir.rglob("*") if path.is_file())


def test_a_hit_says_where_it_is(folder):
    path = folder.write("tools.md", "# Build", "", "Use pnpm")
    [hit] = folder.search("pnpm")
    assert (hit.text, hit.file, hit.line, hit.tier, hit.context) == ("Use pnpm", str(path), 3, "warm", "Build")


def test_opening_writes_nothing_and_an_empty_folder_has_no_hits(folder, settings):
    assert not settings.state_dir.exists()
    assert folder.texts("anything") == []


def test_limits(folder):
    folder.write("a.md", *MANY)
    assert [len(folder.texts("note", limit=limit)) for limit in (0, 1, 250, 10**9)] == [0, 1, 250, 300]
    with pytest.raises(UsageError, match="negative"):
        folder.texts("note", limit=-1)


def test_edits_moves_and_deletions_show_in_the_next_search(folder):
    path = folder.write("a.md", "Use pnpm")
    assert folder.texts("pnpm") == ["Use pnpm"]
    folder.write("a.md", "A new first line", "Use pnpm")
    assert [hit.line for hit in folder.search("pnpm")] == [2]
    moved = path.rename(path.with_name("b.md"))
    assert [hit.file for hit in folder.search("pnpm")] == [str(moved)]
    moved.unlink()
    assert folder.texts("pnpm") == []


def test_a_save_that_keeps_size_and_time_is_seen(folder):
    for n in range(100, 130):
        os.utime(folder.write("a.md", f"code {n}"), (0, 0))
        assert folder.texts("code") == [f"code {n}"]


def test_only_changed_files_are_split_again_even_by_a_new_process(folder):
    folder.write("a.md", "alpha")
    touched = folder.write("b.md", "beta")
    folder.index.refresh()
    touched.touch()
    folder.write("c.md", "gamma")
    assert [hit.text for hit in folder.open().search("alpha", folder.main)] == ["alpha"]
    assert folder.split_files == ["a.md", "b.md", "c.md"]


def test_moved_entries_are_not_embedded_again_and_an_append_embeds_one(folder):
    folder.embedder = RecordingEmbedder()
    folder.write("a.md", *MANY)
    folder.index.refresh()
    folder.embedder.seen.clear()
    folder.write("a.md", *MANY[100:], "an appended line")
    folder.index.refresh()
    folder.write("b.md", "# Under another heading", *MANY[:100])
    folder.open().refresh()
    assert folder.embedder.seen == ["an appended line"]


def test_vectors_of_removed_entries_do_not_pile_up(folder, settings):
    folder.embedder = RecordingEmbedder()
    for round_ in range(5):
        folder.write("a.md", *[f"{line} in round{round_}" for line in MANY])
        folder.index.refresh()
    with closing(sqlite3.connect(settings.state_dir / "search.db")) as connection:
        assert connection.execute("SELECT count(*) FROM vectors").fetchone() == (len(MANY),)
    assert folder.search(f"{MANY[7]} in round4")[0].similarity == pytest.approx(1, abs=0.01)


def test_repeated_lines_are_each_found_and_each_removed(folder):
    for count in (3, 1, 2):
        folder.write("a.md", *["same line"] * count)
        assert [hit.line for hit in folder.search("line")] == list(range(1, count + 1))


def test_unreadable_files_spoil_nothing_else(folder):
    folder.write("good.md", "Use pnpm")
    (folder.root / "binary.md").write_bytes(bytes(range(256)) * 3 + b"\0")
    (folder.root / "link.md").symlink_to("nowhere")
    os.mkfifo(folder.root / "pipe.md")
    folder.write(os.fsdecode(b"caf\xe9.md"), "Install pnpm")
    assert sorted(folder.texts("pnpm")) == ["Install pnpm", "Use pnpm"]


@pytest.mark.parametrize("still_open", [True, False])
@pytest.mark.parametrize("damage", ["deleted", "garbage", "cut short", "middle"])
def test_a_lost_index_is_built_again(folder, settings, damage, still_open):
    folder.embedder = RecordingEmbedder()
    folder.write("a.md", *MANY)
    expected = folder.texts("item7")
    folder.index.purge()  # empties the write-ahead log, which would hide the damage
    if not still_open:
        folder.index.close()
    path = settings.state_dir / "search.db"
    data = path.read_bytes()
    if damage == "deleted":
        path.unlink()
    else:
        middle = data[:8192] + b"\xff" * (len(data) - 8192)
        path.write_bytes({"garbage": b"garbage" * 999, "cut short": data[: len(data) // 3], "middle": middle}[damage])
    assert folder.texts("item7") == expected
    folder.write("b.md", "Use pnpm")
    folder.index.check()
    assert folder.texts("pnpm")[0] == "Use pnpm"
    assert folder.index.check()


def test_check_finds_a_word_index_that_disagrees_with_its_text(folder, settings):
    folder.write("a.md", *MANY)
    folder.index.refresh()
    with closing(sqlite3.connect(settings.state_dir / "search.db")) as connection, connection:
        connection.execute("DELETE FROM passages_content WHERE id < 100")
    assert not folder.index.check()
    assert folder.texts("item7") == [MANY[7]]


def test_an_index_that_cannot_be_opened_is_explained(folder, settings):
    (settings.state_dir / "search.db").mkdir(parents=True)
    with pytest.raises(BeckmannError, match=r"search\.db cannot be used"):
        folder.texts("anything")


def test_purge_leaves_no_trace_of_removed_text(folder, settings):
    folder.embedder = RecordingEmbedder()
    folder.write("a.md", *MANY, "the safe opens with zyxxyqq")
    folder.open().refresh()
    vector = folder.embedder.embed(["the safe opens with zyxxyqq"])[0].astype("<f2").tobytes()
    assert b"zyxxyqq" in stored_bytes(settings) and vector in stored_bytes(settings)
    folder.write("a.md", *MANY)
    folder.index.purge()
    assert b"zyxxyqq" not in stored_bytes(settings) and vector not in stored_bytes(settings)
    assert folder.texts("item7")[0] == MANY[7]


def test_a_persona_sees_global_notes_and_its_own_only(folder):
    folder.embedder = RecordingEmbedder()
    folder.write("all.md", "budget for all")
    folder.write("work/memory.md", "budget at work")
    folder.write("work-lead/memory.md", *[f"budget {n}" for n in range(200)])
    folder.index.refresh()
    assert folder.texts("budget") == folder.texts("budget", persona="nobody") == ["budget for all"]
    assert sorted(folder.texts("budget", persona="work")) == ["budget at work", "budget for all"]


def test_meaning_joins_in_when_the_download_ends_and_models_never_mix(folder):
    folder.write("a.md", "my automobile is red", "lunch is at noon")
    assert folder.texts("car") == []
    folder.embedder = RecordingEmbedder("first", {"car": "automobile"})
    assert folder.texts("car")[0] == "my automobile is red"
    folder.embedder = RecordingEmbedder("second", {"lunch is at noon": "car"})
    assert folder.texts("car")[0] == "lunch is at noon"


def test_words_still_match_when_the_embedder_fails(folder):
    folder.embedder = RecordingEmbedder()
    folder.embedder.error = ModelUnavailableError("The model's process ended.")
    folder.write("a.md", "Use pnpm")
    folder.index.refresh()
    assert folder.texts("pnpm") == ["Use pnpm"]


@pytest.mark.parametrize("same_process", [True, False])
def test_a_search_does_not_wait_for_an_embedding_pass_elsewhere(folder, same_process):
    folder.embedder = RecordingEmbedder()
    folder.embedder.may_go_on.clear()
    folder.write("a.md", *MANY)
    with ThreadPoolExecutor() as pool:
        passing = pool.submit((folder.index if same_process else folder.open()).refresh)
        assert folder.embedder.busy.wait(60)
        folder.write("b.md", "Use pnpm")
        found = folder.texts("pnpm")
        folder.embedder.may_go_on.set()
        passing.result()
    assert found == ["Use pnpm"]


def test_in_the_daemon_a_search_leaves_a_long_pass_to_refresh(folder):
    folder.embedder = RecordingEmbedder()
    folder.write("a.md", *MANY)
    index = folder.open(background=True)
    assert index.search("item7", folder.main)[0].text == MANY[7]
    assert folder.embedder.seen == []
    index.refresh()
    assert sorted(folder.embedder.seen) == sorted(MANY)


def test_closing_ends_a_pass_and_the_next_goes_on_from_there(folder):
    folder.embedder = RecordingEmbedder()
    folder.embedder.may_go_on.clear()
    folder.write("a.md", *MANY)
    with ThreadPoolExecutor() as pool:
        passing = pool.submit(folder.index.refresh)
        assert folder.embedder.busy.wait(60)
        folder.index.close()
        folder.embedder.may_go_on.set()
        passing.result()
    assert 0 < len(folder.embedder.seen) < len(MANY)
    folder.open().refresh()
    assert sorted(folder.embedder.seen) == sorted(MANY)


def test_a_slow_reading_does_not_replace_a_newer_one(folder, monkeypatch):
    folder.write("a.md", "the first text")
    batches = texts._batches

    def overtaken(readings):
        read = list(batches(readings))
        monkeypatch.setattr(texts, "_batches", batches)
        folder.write("a.md", "the second, longer text")
        folder.open().search("text", folder.main)
        return read

    monkeypatch.setattr(texts, "_batches", overtaken)
    assert folder.texts("text") == ["the second, longer text"]


def test_writers_that_share_the_index_each_find_their_own_save(folder):
    folder.embedder = RecordingEmbedder()

    def work(name):
        index = folder.open()
        for n in range(25):
            folder.write(f"{name}.md", f"{name} wrote {name}{n}")
            assert index.search(f"{name}{n}", folder.main)[0].text == f"{name} wrote {name}{n}"

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, ["ada", "bo", "cy"]))
    assert sorted(folder.texts("wrote")) == ["ada wrote ada24", "bo wrote bo24", "cy wrote cy24"]
    assert folder.index.check()

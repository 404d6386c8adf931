import subprocess
import sys

import pytest

from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage.database import Database
from beckmann_agent.storage.files import write_new, write_numbered

FIRST = "CREATE TABLE notes (text TEXT)"


def test_migrations_keep_rows_and_a_newer_file_is_refused(tmp_path):
    Database(tmp_path / "a.db", [FIRST]).execute("INSERT INTO notes VALUES ('kept')")
    newer = Database(tmp_path / "a.db", [FIRST, "ALTER TABLE notes ADD COLUMN uses INTEGER DEFAULT 0"])
    assert tuple(newer.execute("SELECT * FROM notes")[0]) == ("kept", 0)
    with pytest.raises(BeckmannError, match="newer"):
        Database(tmp_path / "a.db", [FIRST]).execute("SELECT 1")


def test_a_corrupt_file_is_set_aside_and_a_deleted_one_made_anew(tmp_path):
    (tmp_path / "a.db").write_bytes(b"not a database" * 100)
    database = Database(tmp_path / "a.db", [FIRST])
    database.execute("INSERT INTO notes VALUES ('a')")
    assert (tmp_path / "a.db.corrupt").exists()
    (tmp_path / "a.db").unlink()
    assert database.execute("SELECT * FROM notes") == []


def test_a_failed_transaction_leaves_nothing(tmp_path):
    database = Database(tmp_path / "a.db", [FIRST])
    with pytest.raises(RuntimeError), database.transaction() as connection:
        connection.execute("INSERT INTO notes VALUES ('a')")
        raise RuntimeError
    assert database.execute("SELECT * FROM notes") == []


def test_a_new_file_never_overwrites(tmp_path):
    write_new(tmp_path / "out/a", "first")
    with pytest.raises(FileExistsError):
        write_new(tmp_path / "out/a", "second")
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["first"]


def test_the_folder_lock_holds_between_processes(tmp_path):
    (tmp_path / "count").write_text("0")
    script = (
        "import sys, pathlib\nfrom beckmann_agent.storage.locks import folder_lock\nfile = pathlib.Path(sys.argv[1])\n"
        "for _ in range(200):\n with folder_lock(file.parent), folder_lock(file.parent):\n"
        "  file.write_text(str(int(file.read_text()) + 1))"
    )
    workers = [subprocess.Popen([sys.executable, "-c", script, tmp_path / "count"]) for _ in range(2)]
    assert [worker.wait() for worker in workers] == [0, 0]
    assert (tmp_path / "count").read_text() == "400"


def test_a_numbered_write_overwrites_nothing_and_is_safe_to_repeat(tmp_path):
    (tmp_path / "day.md").mkdir()
    names = [write_numbered(tmp_path, "day", ".md", text).name for text in ("one", "two", b"one")]
    assert names == ["day-2.md", "day-3.md", "day-2.md"]
    assert [(tmp_path / name).read_text() for name in names] == ["one", "two", "one"]

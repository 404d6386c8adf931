from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from beckmann_agent.storage.database import Database


def test_several_that_open_a_new_file_at_once_run_each_migration_once(tmp_path):
    migrations = ["CREATE TABLE IF NOT EXISTS runs (n)", "INSERT INTO runs VALUES (1)", "ALTER TABLE runs ADD more"]

    def runs(path):
        with closing(Database(path, migrations)) as database:
            return len(database.execute("SELECT more FROM runs"))

    with ThreadPoolExecutor(6) as pool:
        assert {*pool.map(runs, (tmp_path / f"{n // 6}.db" for n in range(120)))} == {1}

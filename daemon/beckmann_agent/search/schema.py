"""The stored form of the index. All of it can be made again from the Markdown."""

MIGRATIONS = (
    """
    CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, content INTEGER NOT NULL, layout BLOB NOT NULL);
    -- The first three columns hold terms from words.py, which the tokenizer only has to part at spaces.
    CREATE VIRTUAL TABLE passages USING fts5(
        body, heading, label, text UNINDEXED, context UNINDEXED, columnsize = 0, tokenize = "ascii tokenchars '.+#'"
    );
    CREATE VIRTUAL TABLE postings USING fts5vocab(passages, instance);
    -- Keyed by the text alone, so that an entry keeps its vector wherever it moves.
    CREATE TABLE vectors (id INTEGER PRIMARY KEY, model TEXT NOT NULL, digest INTEGER NOT NULL, vector BLOB NOT NULL);
    CREATE UNIQUE INDEX vectors_by_text ON vectors (model, digest);
    -- `revision` changes with the files, and `epoch` when vectors are removed. They are random, not counted,
    -- so that a rebuilt index is never taken for the one that a process has in memory.
    CREATE TABLE state (revision INTEGER NOT NULL, epoch INTEGER NOT NULL, last_passage INTEGER NOT NULL);
    INSERT INTO state VALUES (random(), random(), 0)
    """,
    # Dates, projects, history and the pieces of long entries. The files are read again, and the vectors stay.
    """
    DROP TABLE postings;
    DROP TABLE passages;
    DELETE FROM files;
    CREATE VIRTUAL TABLE passages USING fts5(
        body, heading, label, text UNINDEXED, context UNINDEXED, project UNINDEXED, successor UNINDEXED,
        columnsize = 0, tokenize = "ascii tokenchars '.+#'"
    );
    CREATE VIRTUAL TABLE postings USING fts5vocab(passages, instance);
    UPDATE state SET revision = random()
    """,
    # Front matter is searched, so the files are read again. `names` has the terms of each of a note's names.
    """
    ALTER TABLE files ADD COLUMN problem TEXT NOT NULL DEFAULT '';
    ALTER TABLE files ADD COLUMN names TEXT NOT NULL DEFAULT '';
    UPDATE files SET stamp = '', content = 0
    """,
)

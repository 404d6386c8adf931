import pytest

from beckmann_agent.storage.lines import Lines
from beckmann_agent.storage.locks import folder_lock, is_locked
from beckmann_agent.storage.records import NewerFileError, load_record, read_record, save_record
from beckmann_agent.storage.stamps import stamp


@pytest.fixture
def path(tmp_path):
    return tmp_path / "record.json"


def numbers(path):
    return Lines(path, lambda fields: fields["n"], lambda number: {"n": number})


@pytest.mark.parametrize("key", ["version", "format"])
def test_either_key_gives_the_version(path, key):
    path.write_text(f'{{"{key}": 1, "n": 2}}')
    assert load_record(path) == {"n": 2}
    path.write_text(f'{{"{key}": 2, "n": 2}}')
    for read in (lambda: load_record(path), numbers(path).read):
        with pytest.raises(NewerFileError):
            read()
    assert path.exists()


@pytest.mark.parametrize("content", [b"", b"{", b"[1]", b"null", b"\xff", b'{"version": "x"}', b'{"version": 1}'])
def test_a_damaged_record_is_set_aside(path, content):
    path.write_bytes(content)
    assert read_record(path, lambda fields: fields["n"]) is None
    assert not path.exists()
    assert path.with_name("record.json.corrupt").read_bytes() == content


def test_any_text_is_saved(path):
    save_record(path, fields := {"caf\udce9.md": "写\n\\"})
    assert load_record(path) == fields


def test_lines_are_read_on_past_a_torn_one_until_they_are_rewritten(path):
    writer, reader = numbers(path), numbers(path)
    path.write_bytes(b'\n{"version": 1, "n": 0}\n{"version": 1, "n')
    assert reader.read_on() == [0]
    writer.append([1, 2])
    assert (reader.read_on(), reader.read_on()) == ([1, 2], [])
    writer.rewrite(lambda number: None if number == 1 else number, keep_damaged=lambda raw: False)
    assert reader.read_on() is None
    assert path.read_text() == '{"version":1,"n":0}\n{"version":1,"n":2}\n'
    writer.replace([])
    assert not path.exists()


def test_a_stamp_can_be_of_the_link_and_outlast_a_move(path):
    path.symlink_to("nowhere")
    before = stamp(path, follow_links=False)
    assert stamp(path) is None
    moved = path.rename(path.with_name("moved"))
    assert stamp(moved, follow_links=False).without_change_time() == before.without_change_time()


def test_a_folders_lock_is_seen_while_it_is_held(tmp_path):
    with folder_lock(tmp_path):
        assert is_locked(tmp_path)
    assert not is_locked(tmp_path)
    assert not is_locked(tmp_path / "missing")

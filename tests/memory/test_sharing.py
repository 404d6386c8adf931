"""Other writers that take no lock, stale saves, crashes and full disks."""

import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from beckmann_agent.settings import load_settings
from beckmann_agent.storage.shared import leases, rewriting
from beckmann_agent.storage.shared.file import append_text, edit_text
from tests.memory.folders import OpenMemory, append, bullets, contents, failing_at, numbers, once_each, size, write

WRITER = """
import os, sys, time
path, manner, first = sys.argv[1], sys.argv[2], int(sys.argv[3])
held = open(path, "a") if manner == "holds" else None
for number in range(first, first + 200):
    line = f"{sys.argv[4]}written N{number}x\\n"
    if held:
        held.write(line)
        held.flush()
    elif manner == "appends":
        with open(path, "a") as file:
            file.write(line)
    else:
        with open(path) as file:
            text = file.read()
        time.sleep(0.002)
        with open(path + ".tmp" if manner == "renames" else path, "w") as file:
            file.write(text + line)
        if manner == "renames":
            os.replace(path + ".tmp", path)
    time.sleep(0.006)
"""


def settle(memory, clock):
    time.sleep(rewriting.OPENING_TIME + 0.05)
    memory.tidy(clock())
    memory.tidy(clock())


def start_writers(hot, manners, first, bullet="- "):
    command = [sys.executable, "-S", "-c", WRITER, str(hot)]
    return [subprocess.Popen([*command, manner, str(first + 200 * n), bullet]) for n, manner in enumerate(manners)]


@pytest.mark.parametrize("manners", [("appends", "holds"), ("truncates",), ("renames",)], ids="+".join)
@pytest.mark.parametrize("bullet", ["- ", pytest.param("", marks=pytest.mark.slow)], ids=["bullets", "bare lines"])
def test_no_line_is_lost_or_doubled_during_constant_tidying(manners, bullet, memory, hot, clock):
    write(hot, "# Memory\n\n" + bullets(99))
    writers = start_writers(hot, manners, 99, bullet)
    tidies = 0
    while any(writer.poll() is None for writer in writers):
        tidies += bool(memory.tidy(clock.advance(seconds=1)).actions)
        time.sleep(0.005)
    settle(memory, clock)
    assert [writer.returncode for writer in writers] == [0] * len(manners)
    assert tidies
    assert numbers(hot.parent) == once_each(99 + 200 * len(manners))
    assert size(hot) <= 100
    assert not rewriting.unfinished(hot.parent)


@pytest.mark.slow
@pytest.mark.parametrize("manner", ["truncates", "renames"])
def test_our_own_additions_survive_a_writer_that_saves_whole_files(manner, memory, hot, clock):
    write(hot, bullets(90))
    (writer,), added = start_writers(hot, [manner], 90), 290
    while writer.poll() is None:
        memory.remember(f"ours N{added}x", now=clock.advance(seconds=1))
        added += 1
    settle(memory, clock)
    assert numbers(hot.parent) == once_each(added)


@pytest.mark.parametrize("missing", ["nothing", "leases", "exchange"])
def test_a_file_kept_open_is_swapped_and_drained(missing, memory, hot, clock, monkeypatch):
    if missing != "nothing":
        monkeypatch.setattr(
            leases, *{"leases": ("_try_lease", lambda *_: None), "exchange": ("exchange", lambda *_: False)}[missing]
        )
    write(hot, bullets(120))
    hot.chmod(0o640)
    with hot.open("a") as held:
        memory.tidy(clock())
        print("- late N120x\n- half N1", end="", file=held, flush=True)
        memory.reconcile(clock())
        assert hot.read_text().endswith("- late N120x\n")
        print("21x", file=held, flush=True)
    memory.reconcile(clock())
    assert numbers(hot.parent) == once_each(122)
    assert hot.stat().st_mode & 0o777 == 0o640


def test_a_whole_save_through_an_old_descriptor_is_merged(memory, hot, clock):
    write(hot, bullets(120))
    with hot.open("r+") as held:
        text = held.read()
        memory.tidy(clock())
        held.seek(0)
        held.write("- first N120x\n" + text)
    settle(memory, clock)
    assert numbers(hot.parent) == once_each(121)


def test_a_stale_save_of_the_source_doubles_nothing(memory, hot, clock):
    write(hot, bullets(120))
    memory.tidy(clock())
    write(hot, bullets(121).replace("N3x", "N3x (used 2x)"))
    memory.reconcile(clock.advance(minutes=5))
    assert numbers(hot.parent) == once_each(121)
    assert "N3x (used 2x)" in hot.read_text()
    assert "domains/general.md" in hot.read_text()


def test_a_stale_save_of_the_destination_loses_nothing(memory, hot, warm, clock):
    write(hot, bullets(120))
    write(warm, bullets(1, start=120))
    memory.tidy(clock())
    write(warm, bullets(2, start=120))
    memory.reconcile(clock.advance(hours=5))
    assert numbers(hot.parent) == once_each(122)


def test_deliberate_edits_are_not_taken_for_stale_saves(memory, hot, warm, clock):
    write(hot, bullets(120))
    memory.tidy(clock())
    memory.remember("I use pnpm", now=clock(), project="shop")
    memory.remember("I like tea", now=clock(), project="shop")
    project = hot.parent / "projects" / "shop.md"
    project.write_text(
        "".join(line for line in project.read_text().splitlines(True) if "pnpm" not in line).replace("tea", "coffee")
    )
    warm.write_text(warm.read_text().replace("- note N0x\n", ""))
    append(hot, "- note N1x\n")
    memory.reconcile(clock())
    assert [entry.text for entry in memory.tiers.read(project).entries] == ["I like coffee"]
    assert numbers(hot.parent) == once_each(120) - once_each(1)
    assert hot.read_text().endswith("- note N1x\n")


def test_equal_lines_that_the_user_wrote_twice_stay_two(memory, hot, clock):
    write(hot, "- twin N0x\n" + bullets(120, start=1) + "- twin N0x\n")
    memory.tidy(clock())
    memory.tidy(clock())
    assert numbers(hot.parent) == once_each(121) + once_each(1)


@pytest.mark.skipif(not shutil.which("vim"), reason="needs vim")
def test_a_vim_save_during_tidying_survives_and_is_searchable(memory, hot, clock):
    write(hot, bullets(130))
    log = hot.parent.parent / "saves"  # vim quits when it has to ask a second time, so it says how far it came
    save = f"call system('sleep 0.02') | silent w! | call writefile(['saved'], '{log}', 'a')"
    saves = [f"call append('$', '- zebra N{130 + n}x') | {save}" for n in range(6)]
    command = ["vim", "-u", "NONE", "-i", "NONE", "-N", "-es", "-c", "set backupskip= writebackup backupcopy=no"]
    vim = subprocess.Popen(
        [*command, *(part for save in saves for part in ("-c", save)), "-c", "q!", str(hot)], stdin=subprocess.PIPE
    )
    with vim.stdin:
        vim.stdin.write(b"y\n" * 20)  # vim asks before it overwrites a file that has changed
    while vim.poll() is None:
        memory.tidy(clock.advance(seconds=1))
        memory.ensure_layout(clock())
    memory.tidy(clock())
    assert numbers(hot.parent) == once_each(130 + size(log))
    assert len(memory.found("zebra")) == size(log)


def test_a_waiting_opener_does_not_kill_a_program_that_edits_from_a_thread(tmp_path):
    program = """
import subprocess, sys, threading, time
from pathlib import Path
from beckmann_agent.storage.shared.file import edit_bytes
path, others = Path(sys.argv[1]), []
def change(data):
    others.append(subprocess.Popen(["sh", "-c", 'echo appended >> "$0"', path]))
    time.sleep(0.3)
    return b"new\\n"
worker = threading.Thread(target=edit_bytes, args=(path, change))
worker.start(), worker.join(), others[0].wait()
"""
    write(path := tmp_path / "file.md", "old and longer\n")
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == 0
    assert path.read_text() == "new\nappended\n"


def test_our_threads_take_turns(tmp_path):
    path = tmp_path / "new" / "file.md"

    def add(number):
        line = bullets(1, start=number)
        return append_text(path, line) if number % 2 else edit_text(path, lambda text: line + text)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(40)))
    assert sorted(path.read_text().splitlines()) == sorted(bullets(40).splitlines())


def test_appending_keeps_the_encoding_and_line_ends(tmp_path):
    path = tmp_path / "file.md"
    path.write_bytes("café\r\nlast".encode("cp1252"))
    append_text(path, "résumé 中", header="# Unused")
    append_text(path, "again")
    assert path.read_bytes() == "café\r\nlast\r\nrésumé &#20013;\r\nagain\r\n".encode("cp1252")


@pytest.mark.parametrize("cut", [40, 900])
@pytest.mark.parametrize("grows", [False, True])
def test_a_rewrite_killed_within_one_write_is_finished(cut, grows, tmp_path, monkeypatch):
    write(path := tmp_path / "file.md", old := bullets(100))
    new = "- first\n" + old if grows else bullets(80, start=20)

    def torn(descriptor, data):
        os.pwrite(descriptor, data[:cut], 0)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(rewriting, "_write_at_start", torn)
        edit_text(path, lambda _: new)
    append(path, "- appended meanwhile\n")
    edit_text(path, lambda text: text)
    assert path.read_text() == new + "- appended meanwhile\n"


@pytest.mark.parametrize("fault", ["kill", pytest.param("full disk", marks=pytest.mark.slow)])
@pytest.mark.parametrize("work", ["tidy", "tidy while held open", "undo"])
def test_a_fault_at_any_write_loses_and_doubles_nothing(work, fault, home, clock, monkeypatch):
    monkeypatch.setattr("beckmann_agent.storage.shared.file.LEASE_PATIENCE", 0)
    for step in count():
        settings = load_settings(memory_dir=home / str(step), hot_limit=10)
        write(hot := settings.memory_dir / "memory.md", bullets(14))
        write(settings.memory_dir / "domains" / "general.md", "## Other\n" + bullets(1, start=14))
        memory = OpenMemory(settings)
        memory.tiers.before_write(clock())
        with hot.open("a") as held:
            if work != "tidy while held open":
                held.close()
            if work == "undo":
                memory.tidy(clock())
            with failing_at(step, OSError(errno.ENOSPC, "No space left") if fault == "full disk" else None) as calls:
                (memory.undo if work == "undo" else memory.tidy)(clock())
                if not held.closed:
                    print("- late N15x", file=held, flush=True)
                    memory.reconcile(clock())
            written = 15 + (not held.closed and held.tell() > len(bullets(14)))
        append(hot, bullets(1, start=written))
        memory.reconcile(clock())
        assert numbers(hot.parent) == once_each(written + 1), f"after a fault at write {step}"
        memory.close()
        if len(calls) <= step:
            break
    assert step > 8


def test_a_full_disk_leaves_no_half_line(tmp_path):
    program = """
import resource, signal, sys
from pathlib import Path
from beckmann_agent.storage.shared.file import append_text, edit_text
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
for work in (lambda path: append_text(path, "x" * 50), lambda path: edit_text(path, lambda text: "y" * 50 + text)):
    try:
        work(Path(sys.argv[1]))
    except OSError:
        print("refused")
"""
    write(tmp_path / "full" / "file.md", "- kept\n")
    before = contents(tmp_path / "full")
    done = subprocess.run(
        [sys.executable, "-B", "-c", program, tmp_path / "full" / "file.md"], capture_output=True, text=True
    )
    assert done.stdout.split() == ["refused", "refused"]
    assert contents(tmp_path / "full") == before


@pytest.mark.parametrize(("rounds", "kills"), [(1, 15), pytest.param(5, 40, marks=pytest.mark.slow)])
def test_kills_beside_appenders(rounds, kills, settings, clock):
    write(hot := settings.memory_dir / "memory.md", bullets(99))
    warm_up = OpenMemory(settings)
    warm_up.tidy(clock(), dry_run=True)
    warm_up.close()
    chance, written = random.Random(3), 99
    for _ in range(rounds):
        writers = start_writers(hot, ["appends", "holds"], written)
        written += 400
        for _ in range(kills):
            if (child := os.fork()) == 0:
                try:
                    memory = OpenMemory(settings)
                    while True:
                        memory.tidy(clock())
                finally:
                    os._exit(1)
            time.sleep(chance.uniform(0.01, 0.08) + 0.25 * (chance.random() < 0.1))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
        assert [writer.wait() for writer in writers] == [0, 0]
    settle(memory := OpenMemory(settings), clock)
    memory.close()
    assert numbers(hot.parent) == once_each(written)

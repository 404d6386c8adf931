"""Disks, databases and servers that fail. The user gets the fallback, and `status` says why."""

import errno
import json
import os
import resource
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.loading.source import STARTER_FILE
from beckmann_agent.pipeline.notes import standard
from beckmann_agent.service import dispatch
from beckmann_agent.service.status import collect
from beckmann_agent.settings import load_settings
from tests.support.daemon import DEEP, ROUTINE, wait_for
from tests.support.model_server import Reply

KEY = "sk-test-0123456789abcdef"


@pytest.mark.logs_errors("boom")
def test_a_question_that_crashes_the_worker_three_times_is_set_aside(desk, monkeypatch):
    tries, real = [], standard.Standard.answer

    def crashing(self, run, fallback):
        if "poison" in run.question.text:
            tries.append(1)
            raise RuntimeError("boom")
        return real(self, run, fallback)

    monkeypatch.setattr(standard.Standard, "answer", crashing)
    desk.drop("a.txt", "How do I list poison files?")
    desk.drop("b.txt", ROUTINE)
    desk.run_once()
    assert (desk.results(), len(tries)) == (["a.error.md", "b.answer.md"], 3)
    assert (desk.inbox / "failed/a.txt").exists()
    assert "boom" in collect(load_settings())["last_error"]["message"]


@pytest.mark.logs_errors("Read-only file system")
def test_a_read_only_outbox_keeps_the_question_and_costs_one_model_call(desk, server, monkeypatch):
    desk.start_thread()
    with monkeypatch.context() as patch:
        refuse_to_open(patch, errno.EROFS, lambda path, flags: str(desk.outbox) in path and flags & os.O_CREAT)
        desk.drop("q.txt", ROUTINE)
        wait_for(lambda: "Read-only" in str(collect(load_settings())["last_error"]), "the error in status")
        assert server.asked.wait(30)
        assert (desk.results(), desk.waiting()) == ([], ["q.txt"])
    desk.wait("q.answer.md")
    assert len(server.requests) == 1


def refuse_to_open(monkeypatch, code, refused):
    real = os.open

    def refusing(path, flags, *more, **keywords):  # permissions cannot do this, because CI runs as root
        if refused(str(path), flags):
            raise OSError(code, os.strerror(code), str(path))
        return real(path, flags, *more, **keywords)

    monkeypatch.setattr(os, "open", refusing)


@pytest.mark.logs_errors("Read-only file system", "it waits for q.txt")
def test_once_ends_when_a_reply_waits_for_a_question_that_cannot_be_finished(desk, monkeypatch):
    monkeypatch.setattr(dispatch, "LONGEST_RETRY", 0.05)
    refuse_to_open(monkeypatch, errno.EROFS, lambda path, flags: str(desk.outbox) in path and flags & os.O_CREAT)
    desk.drop("q.txt", DEEP)
    desk.drop("q.reply", "yes")
    with pytest.raises(BeckmannError, match="Could not finish"):
        desk.run_once()
    assert desk.waiting() == ["q.reply", "q.txt"]


@pytest.mark.logs_errors("Permission denied")
def test_once_sets_aside_a_file_that_it_may_not_read(desk, monkeypatch):
    monkeypatch.setattr(dispatch, "LONGEST_RETRY", 0.05)
    question = desk.drop("q.txt", ROUTINE)
    refuse_to_open(monkeypatch, errno.EACCES, lambda path, _: path == str(question))
    desk.run_once()
    assert "permissions" in desk.read("q.error.md")


def test_a_command_explains_a_database_that_cannot_be_opened(desk, beckmann):
    (desk.state / "ledger.db").mkdir(parents=True)
    assert "state_dir" in beckmann("ask", ROUTINE, code=1).stderr


def test_once_fails_clearly_when_the_outbox_is_a_file(desk):
    desk.drop("q.txt", ROUTINE)
    desk.outbox.write_text("in the way")
    with pytest.raises((BeckmannError, OSError)):
        desk.run_once()
    assert desk.waiting() == ["q.txt"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
@pytest.mark.logs_errors("No space left", "disk")
def test_a_full_disk_loses_nothing_and_work_resumes(desk):
    desk.memory.mkdir()
    lines = [f"- Shelf {number} holds box {number}" for number in range(150)]
    daemon = desk.start(memory_quiet=0, rescan_interval=0.5)
    wait_for(lambda: list(desk.outbox.glob("heartbeat/*.md")))
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (200, limits[1]))  # writes stop part-way
    desk.drop("deep/q.txt", DEEP)
    (desk.memory / "memory.md").write_text("\n".join(lines) + "\n")
    beats = daemon.messages.count("WATCHDOG=1")
    wait_for(lambda: daemon.messages.count("WATCHDOG=1") > beats + 2, "the watchdog")
    assert desk.results() == []
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, limits)
    assert desk.wait("q.answer.md").endswith("} -->\n")
    wait_for(lambda: 0 < len((desk.memory / "memory.md").read_text().splitlines()) <= 100, "the cap")
    assert daemon.stop() == 0
    kept = [line for file in desk.memory.rglob("*.md") for line in file.read_text().splitlines() if line in lines]
    assert (sorted(kept), desk.results()) == (sorted(lines), ["q.answer.md"])


@pytest.mark.parametrize("fault", ["corrupt", "deleted", "deleted while running"])
def test_broken_databases_lose_no_answer_or_analysis(desk, fault):
    desk.drop("deep/q.txt", DEEP)
    desk.drop("note.txt", "Remember that the spare key is under the blue pot")
    desk.run_once()
    if fault == "deleted while running":
        desk.start(rescan_interval=0.5)
    if fault == "corrupt":
        for database in desk.state.glob("*.db"):
            database.write_bytes(database.read_bytes()[:100] + b"\xff" * 20_000)
    else:
        shutil.rmtree(desk.state, ignore_errors=True)
    desk.drop("again.txt", DEEP)
    desk.drop("key.txt", "Where is the spare key?")
    if fault != "deleted while running":
        desk.run_once()
    assert "route: memory" in desk.wait("again.answer.md")
    assert "blue pot" in desk.wait("key.answer.md")
    assert len(desk.results()) == 4


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Reply(hang=True), ""),
        (Reply("One two three four", drop_after=2), ""),
        (Reply(f"Bad key {KEY}", status=401), "401"),
        (Reply(status=429, headers={"Retry-After": "0"}), "429"),
        (Reply(status=500), "500"),
        (Reply(""), ""),
    ],
    ids=["hang", "drop", "401", "429", "500", "empty"],
)
def test_a_failing_model_server_gives_the_fallbacks(desk, server, monkeypatch, capsys, reply, why):
    server.script(reply)
    for name, value in {
        "MODEL__API_KEY": KEY,
        "MODEL__TIMEOUT": "1" if reply.hang else "60",
        "LOG_LEVEL": "debug",
    }.items():
        monkeypatch.setenv(f"BECKMANN_{name}", value)
    desk.drop("routine.txt", ROUTINE)
    desk.drop("deep/q.txt", DEEP)
    desk.run_once()
    assert all("No model wrote this" in desk.read(f"{name}.answer.md") for name in ("routine", "q"))
    assert desk.result("q").route == "graph"
    assert KEY not in capsys.readouterr().err
    assert len(server.requests) <= 8
    model = collect(load_settings())["model"]
    assert model["state"] == "failing"
    assert model["last_error"] and why in model["last_error"]
    assert [path for path in desk.home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == []


@pytest.fixture
def graph_server(monkeypatch):
    """Serves the starter graph after answering with each status in the list."""
    statuses = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status = statuses.pop(0) if statuses else 200
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(STARTER_FILE.read_bytes() if status == 200 else b"")

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("BECKMANN_GRAPH", f"http://127.0.0.1:{server.server_port}/graph.json")
    yield statuses
    server.shutdown()
    server.server_close()


@pytest.mark.logs_errors("HTTP 429")
def test_a_rate_limited_question_is_queued_logged_and_answered_a_second_time(desk, graph_server):
    graph_server += [429] * 1000
    desk.drop("deep/q.txt", DEEP)
    desk.run_once()
    assert desk.result("q").reason == "rate-limited"
    assert DEEP in (desk.memory / "corrections.md").read_text()
    assert collect(load_settings())["rate_limited"] == 1

    desk.clock.advance(minutes=5)
    desk.run_once()
    assert desk.results() == ["q.answer.md"]  # still limited: it waits on, in silence

    graph_server.clear()
    shutil.rmtree(desk.state)
    desk.tick("q.answer.md", "go deep")  # asks for what is already queued
    desk.clock.advance(minutes=5)
    desk.run_once()
    desk.run_once()
    assert desk.results() == ["q-2.answer.md", "q.answer.md"]
    assert (desk.result("q-2").route, collect(load_settings())["rate_limited"]) == ("graph", 0)


@pytest.mark.logs_errors("HTTP 429")
def test_the_queue_does_not_follow_a_link_out_of_the_inbox(desk, graph_server, tmp_path):
    graph_server += [429] * 1000
    (tmp_path / "outside").mkdir()
    desk.drop("deep/q.txt", DEEP)
    (desk.inbox / ".queued").symlink_to(tmp_path / "outside")
    desk.run_once()
    assert (list((tmp_path / "outside").iterdir()), collect(load_settings())["rate_limited"]) == ([], 1)


@pytest.mark.logs_errors("HTTP 401")
def test_a_refused_graph_token_falls_back_and_is_never_shown(desk, graph_server, beckmann):
    graph_server += [401] * 100
    daemon = desk.start(graph_token=KEY, log_level="debug")
    desk.drop("deep/q.txt", DEEP)
    desk.wait("q.answer.md")
    assert (desk.result("q").reason, daemon.stop()) == ("graph-load-failure", 0)
    assert "401" in json.loads(beckmann("status", "--json").stdout)["last_error"]["message"]
    assert [path for path in desk.home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == []

"""The daemon as a real process, with this test in the place of systemd."""

import json
import os
import shutil
import threading
import time

import pytest

from beckmann_agent.service.inbox.watcher import Watcher
from tests.support.daemon import DEEP, ROUTINE, SECTIONS, wait_for
from tests.support.model_server import Reply


@pytest.mark.slow
def test_the_main_job_with_the_real_graph_and_a_real_model(desk, shared, real_embedder_env, embedder):
    graph_file = shared / "graph/graph.json"
    small = {"model__backend": "embedded", "model__name": "HuggingFaceTB/SmolLM2-135M-Instruct"}
    daemon = desk.start(graph=graph_file, **small)
    desk.drop("q.txt", DEEP)
    assert "would you like me to apply it?" in desk.wait("q.offer.md")

    desk.tick("q.offer.md", "yes")
    answer, result = desk.wait("q.answer.md", 500), desk.result("q")
    assert [answer.index(section) for section in SECTIONS] == sorted(answer.index(section) for section in SECTIONS)
    graph = json.loads(graph_file.read_text(encoding="utf-8"))
    assert result.nodes and set(result.nodes) <= {entity["id"] for entity in graph["entities"]}
    triples = [[relation[key] for key in ("subject", "predicate", "object")] for relation in graph["relations"]]
    assert result.path and all(triple in triples for triple in result.path)

    desk.drop("again.txt", DEEP)
    assert f"using {result.analysis} (from self-improving/" in desk.wait("again.answer.md")
    assert desk.result("again").route == "memory"

    desk.drop("files.txt", ROUTINE)
    desk.wait("files.answer.md", 200)
    assert (desk.result("files").route, desk.result("files").model) == ("standard", "SmolLM2-135M-Instruct")
    assert daemon.stop() == 0
    assert desk.results() == ["again.answer.md", "files.answer.md", "q.answer.md"]


def test_systemd_is_kept_informed_and_a_stop_flushes(desk):
    daemon = desk.start()
    desk.drop("q.txt", ROUTINE)
    desk.wait("q.answer.md")
    assert daemon.stop() == 0
    kinds = [message.partition("=")[0] for message in daemon.messages]
    assert (kinds[0], kinds[-1]) == ("READY", "STOPPING")
    assert {"WATCHDOG", "STATUS"} <= set(kinds)
    assert ROUTINE in "".join(note.read_text() for note in desk.workspace.glob("memory/*.md"))
    assert str(desk.inbox) in desk.log.read_text()


def test_a_second_daemon_exits_and_commands_work_beside_the_first(desk, beckmann):
    daemon = desk.start()
    assert f"(process {daemon.process.pid}) is already running" in beckmann("run", code=1).stderr
    beckmann("memory", "add", "The spare key is under the blue pot")
    desk.drop("key.txt", "Where is the spare key?")
    desk.drop("q.txt", DEEP)
    assert "blue pot" in desk.wait("key.answer.md")
    desk.wait("q.offer.md")
    assert json.loads(beckmann("status", "--json").stdout)["offers"] == ["q"]
    assert "The daemon has your reply" in beckmann("reply", "q", "yes").stdout
    assert "route: graph" in desk.wait("q.answer.md")


def test_a_hanging_model_delays_no_offer_cap_gap_watchdog_or_stop(desk, server):
    server.script(Reply(hang=True))
    daemon = desk.start(memory_quiet=0.2)
    desk.drop("slow.txt", ROUTINE)
    assert server.asked.wait(60)
    beats = daemon.messages.count("WATCHDOG=1")
    desk.drop("q.txt", DEEP)
    desk.drop("deep/gap.txt", "Why do sourdough starters smell of acetone?")
    (desk.memory / "memory.md").write_text("".join(f"- Shelf {number} holds box {number}\n" for number in range(150)))
    desk.wait("q.offer.md")
    wait_for(lambda: len((desk.memory / "memory.md").read_text().splitlines()) <= 100, "the cap")
    wait_for((desk.outbox / "extension-candidates/queue.md").exists, "the candidate queue")
    wait_for(lambda: daemon.messages.count("WATCHDOG=1") > beats, "the watchdog")
    assert daemon.stop() == 0
    assert desk.results() == ["q.offer.md"]  # a stop is not the model's failure: no fallback was written

    server.script("Use ls -a.")
    desk.run_once()
    assert "Use ls -a." in desk.read("slow.answer.md")


def test_memory_is_not_tidied_while_someone_is_saving_it(desk, monkeypatch):
    monkeypatch.setenv("BECKMANN_MEMORY_QUIET", "1h")
    desk.memory.mkdir()
    text = "".join(f"- Shelf {number} holds box {number}\n" for number in range(150))
    (desk.memory / "memory.md").write_text(text)
    desk.run_once()
    assert (desk.memory / "memory.md").read_text() == text
    os.utime(desk.memory / "memory.md", (time.time() - 3601,) * 2)
    desk.run_once()
    assert len((desk.memory / "memory.md").read_text().splitlines()) <= 100


def test_a_question_written_in_rounds_gets_one_answer_to_all_of_it(desk, monkeypatch):
    monkeypatch.setenv("BECKMANN_SETTLE_TIME", "1.5")
    desk.start_thread()
    for part in ("How do I ", "list hidden ", "files?"):
        with (desk.inbox / "q.txt").open("a") as file:
            file.write(part)
        time.sleep(0.8)
    desk.wait("q.answer.md")
    wait_for(lambda: not desk.waiting())
    assert (desk.results(), desk.result("q").question) == (["q.answer.md"], ROUTINE)


def test_a_file_that_is_still_open_is_not_a_question_yet(desk):
    desk.start_thread()
    with (desk.inbox / "q.txt").open("w") as file:
        file.write("How do I ")
        file.flush()
        desk.drop("other.txt", ROUTINE)
        desk.wait("other.answer.md")
        file.write("list hidden files?")
    desk.wait("q.answer.md")
    assert desk.result("q").question == ROUTINE


@pytest.fixture
def held(server):
    """The model server answers only once this is set."""
    release = threading.Event()
    server.script(lambda _: release.wait(60) and "Use ls -a.")
    yield release
    release.set()


def test_text_that_arrives_during_the_answer_is_not_lost(desk, server, held):
    desk.start_thread()
    path = desk.drop("q.txt", ROUTINE)
    assert server.asked.wait(60)
    with path.open("a") as file:
        file.write(" On Windows, please.")
    held.set()
    desk.wait("q-2.answer.md")
    assert desk.result("q-2").question == f"{ROUTINE} On Windows, please."


def test_twenty_events_for_one_file_give_one_answer(desk, server, held, monkeypatch):
    monkeypatch.setenv("BECKMANN_RESCAN_INTERVAL", "1")
    desk.start_thread()
    path = desk.drop("q.txt", ROUTINE)
    assert server.asked.wait(60)
    for _ in range(20):
        os.utime(path)
        time.sleep(0.02)
    held.set()
    wait_for(lambda: not desk.waiting())
    assert desk.results() == ["q.answer.md"]


def test_a_file_is_answered_without_any_event(desk, monkeypatch):
    monkeypatch.setenv("BECKMANN_RESCAN_INTERVAL", "0.3")
    monkeypatch.setattr("beckmann_agent.service.inbox.watcher.Watcher.dispatch", lambda *_: None)
    desk.start_thread()
    desk.drop("q.txt", DEEP)
    desk.wait("q.offer.md")
    desk.tick("q.offer.md", "no")
    assert "route: standard" in desk.wait("q.answer.md")


@pytest.mark.logs_errors("Input/output error")
def test_a_read_that_fails_once_is_tried_again(desk, monkeypatch):
    from beckmann_agent.service.inbox import intake

    failures, real = [OSError(5, "Input/output error")], intake.read_regular_file

    def flaky(*arguments):
        if failures:
            raise failures.pop()
        return real(*arguments)

    monkeypatch.setattr(intake, "read_regular_file", flaky)
    desk.drop("q.txt", ROUTINE)
    desk.run_once()
    assert (desk.results(), failures) == (["q.answer.md"], [])


def test_a_dead_watcher_is_started_again(desk, monkeypatch, beckmann):
    monkeypatch.setenv("BECKMANN_RESCAN_INTERVAL", "0.3")
    watcher = desk.start_thread()._watcher
    watcher._observer.stop()
    desk.drop("q.txt", ROUTINE)
    desk.wait("q.answer.md")
    wait_for(watcher.healthy)
    assert json.loads(beckmann("status", "--json").stdout)["daemon"]["last_scan"]


def test_an_inbox_that_vanishes_during_a_scan_is_found_again(desk, monkeypatch):
    monkeypatch.setenv("BECKMANN_RESCAN_INTERVAL", "1h")
    real = Watcher.restart

    def restart_with_no_inbox(watcher):
        shutil.rmtree(desk.inbox, ignore_errors=True)
        real(watcher)

    with monkeypatch.context() as patch:
        patch.setattr(Watcher, "healthy", lambda _: False)
        patch.setattr(Watcher, "restart", restart_with_no_inbox)
        desk.start_thread()
        wait_for((desk.state / "daemon/status.json").exists, "the first scan")
    assert wait_for((desk.inbox / "deep").is_dir, "the inbox")


def test_an_inbox_that_is_made_anew_is_watched_and_locked(desk, beckmann):
    desk.start(rescan_interval="1h")
    for name in ("first", "second"):
        shutil.rmtree(desk.inbox, ignore_errors=True)
        desk.drop(f"{name}.txt", ROUTINE)
        desk.wait(f"{name}.answer.md")
        wait_for(lambda: not desk.waiting())
    assert json.loads(beckmann("status", "--json").stdout)["daemon"]["running"]

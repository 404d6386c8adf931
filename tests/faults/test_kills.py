"""kill -9 at any moment: every question has exactly one result, and memory loses and doubles nothing."""

import json
import random
import signal
import sys
import threading
import time
from collections import Counter

import pytest

from beckmann_agent.cli import hook
from beckmann_agent.pipeline.delivery.claims import Claims
from tests.support import transcripts
from tests.support.daemon import DEEP, ROUTINE, wait_for
from tests.support.model_server import Reply

DEEP_ONES = [DEEP, "Does free will exist?", "What is dark energy?", "Is it even possible to know other minds?"]
# Runs `beckmann run --once`, and dies just before its Nth change to a file's name or a folder.
DIES_AT_STEP = """
import os, sys
from beckmann_agent.cli import main
left = int(sys.argv.pop())
def hook(event, arguments):
    global left
    if event in ("os.link", "os.rename", "os.remove") and str(arguments[0]).startswith(os.environ["HOME"]):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(hook)
main()
"""


def memory_lines(desk):
    files = [desk.memory / "memory.md", *desk.memory.glob("*/*.md")]
    return Counter(line for file in files for line in file.read_text().splitlines() if line.startswith("- Shelf"))


class Coder:
    """Tells a coding agent things to keep, in a folder of no project, so that they go to the contested hot file."""

    def __init__(self, home, monkeypatch):
        self.home, self.said = home, []
        (home / "vault").mkdir()
        for number in range(50):
            (home / f"vault/{number}.md").write_text(f"Drawer {number} is locked.\n")
        monkeypatch.setenv("BECKMANN_NOTE_DIRS", str(home / "vault"))
        monkeypatch.chdir(home)

    def event(self, name, **fields):
        return json.dumps({"hook_event_name": name, "session_id": "1", "cwd": str(self.home), **fields})

    def say(self):
        self.said.append(text := f"Crate{len(self.said)} stands in aisle{len(self.said)}.")
        event = self.event("UserPromptSubmit", prompt=f"Remember: {text}")
        hook._daemons_answer({"host": "claude", "data": event, "folder": "/"})

    def check(self, desk):
        """The end of the turn reads the transcript, for what a killed daemon had not written."""
        file = self.home / "t.jsonl"
        file.write_text(transcripts.claude([("user", f"Remember: {text}") for text in self.said], self.home))
        with desk.agent() as agent:  # in this process: a backlog of hundreds takes a hook several turns
            agent.parts.hooks.answer("claude", self.event("Stop", transcript_path=str(file)), "/", None)
            assert Counter(each.text for each in agent.entries() if "Crate" in each.text) == Counter(self.said)


@pytest.mark.slow
@pytest.mark.parametrize("keeps_it_open", [False, True])
def test_a_co_writer_beside_hooks_and_note_folders(desk, home, monkeypatch, keeps_it_open):
    coder, written = Coder(home, monkeypatch), [f"- Shelf {number} holds box {number}" for number in range(400)]
    daemon = desk.start(memory_quiet=0)

    def append():
        with (desk.memory / "memory.md").open("a", buffering=1) as held:
            for line in written:
                with (desk.memory / "memory.md").open("a") as file:
                    print(line, file=held if keeps_it_open else file)
                time.sleep(0.02)

    (writer := threading.Thread(target=append)).start()
    while writer.is_alive():
        coder.say()
        time.sleep(0.1)
    daemon.stop()
    desk.run_once()
    coder.check(desk)
    assert memory_lines(desk) == Counter(written) and len(coder.said) > 20


@pytest.mark.parametrize("kills", [4, pytest.param(200, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])])
def test_random_kills_under_load(desk, home, server, monkeypatch, kills):
    chance, coder = random.Random(7), Coder(home, monkeypatch)
    server.script(Reply("Use ls with the -a flag.", delay=0.03))
    monkeypatch.setenv("BECKMANN_MEMORY_QUIET", "0")
    monkeypatch.setenv("BECKMANN_MODEL__CONCURRENCY", "3")
    desk.memory.mkdir()
    asked, written = {}, []
    for round_ in range(kills):
        awaited = "*.answer.md" if round_ % 4 == 1 else "*.md"
        daemon, before = desk.start(), len(list(desk.outbox.glob(awaited)))
        with (desk.memory / "memory.md").open("a") as file:
            for number in range(len(written), len(written) + (110 if round_ == 0 else 5)):
                written.append(f"- Shelf {number} holds box {number}")
                file.write(f"{written[-1]}\n")
                file.flush()
        for kind in ("routine", "deep", "offer"):
            name = f"{kind}{round_}"
            asked[name] = ROUTINE if kind == "routine" else chance.choice(DEEP_ONES)
            head = "" if kind == "routine" else f"---\nfresh: true\nproject: {name}\n---\n"
            desk.drop(f"{'deep/' * (kind == 'deep')}{name}.md", head + asked[name])
        for offer in desk.outbox.glob("*.offer.md"):
            if "- [x]" not in offer.read_text():
                desk.drop(offer.name.replace(".offer.md", ".reply"), "yes")
        if round_ % 4:  # mostly in the thick of the work, however slow this machine is to start it
            wait_for(lambda before=before, kind=awaited: len(list(desk.outbox.glob(kind))) > before)
        coder.say()
        time.sleep(chance.uniform(0, 0.4))
        daemon.kill()
    desk.run_once()

    assert Counter(name.partition(".")[0] for name in desk.results()) == Counter(asked.keys())
    assert not [name for name in desk.results() if name.endswith(".error.md")]
    assert all(desk.read(name).endswith("} -->\n") for name in desk.results())
    assert {name: desk.result(name).question for name in asked} == asked
    coder.check(desk)
    assert memory_lines(desk) == Counter(written)
    filed = sorted(result.analysis for name in asked if (result := desk.result(name)).route == "graph")
    assert sorted(path.stem for path in desk.memory.glob("analyses/BKM-*.md")) == filed
    log = (desk.memory / "corrections.md").read_text()
    assert {log.count(f"\n[{analysis}]\n") for analysis in filed} == {1}


@pytest.mark.parametrize("stride", [9, pytest.param(1, marks=pytest.mark.slow)])
def test_a_kill_before_each_step_of_a_consented_answer(desk, stride):
    desk.run_once()
    for answers, step in enumerate(range(0, 100, stride), 1):
        name = f"q{step}"
        desk.drop(f"{name}.md", f"---\nproject: {name}\n---\n{DEEP}")
        desk.drop(f"{name}.reply", "yes")
        code = desk.spawn([sys.executable, "-c", DIES_AT_STEP, "run", "--once", str(step)]).process.wait(120)
        desk.run_once()
        assert [file for file in desk.results() if file.startswith((f"{name}.", f"{name}-"))] == [f"{name}.answer.md"]
        assert (desk.result(name).route, desk.waiting()) == ("graph", [])
        assert len(list(desk.memory.glob("analyses/BKM-*.md"))) == answers
        if code == 0:
            break
    assert 8 < step < 95


def test_kills_alone_never_set_a_question_aside(tmp_path):
    ledger = Claims(tmp_path)
    for _ in range(200):
        ledger.set_working("q", True)
        ledger.count_interrupted(crashed=False)
    assert (ledger.get("q").kills, ledger.get("q").hopeless) == (200, False)


def test_a_question_that_kills_the_daemon_three_times_is_set_aside(desk, server):
    server.script(Reply(hang=True))
    desk.drop("poison.txt", ROUTINE)
    for attempt in range(3):
        daemon = desk.start()
        wait_for(lambda attempt=attempt: len(server.requests) > attempt)
        daemon.stop(signal.SIGSEGV)
    server.script("Use ls -a.")
    desk.drop("next.txt", ROUTINE)
    desk.run_once()
    assert desk.results() == ["next.answer.md", "poison.error.md"]
    assert "crashed 3 times" in desk.read("poison.error.md")

"""A user's view of the folders, and the daemon run on them: once, in a thread, or as a real process."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from beckmann_agent.agent import Agent
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.service.daemon import Daemon
from beckmann_agent.settings import load_settings
from beckmann_agent.wiring import Parts

DEEP = "What is consciousness?"
ROUTINE = "How do I list hidden files?"
SECTIONS = (
    "**Problem framing**",
    "**Relevant graph nodes used:**",
    "**Reasoning path**",
    "**Answer**",
    "**Confidence and limits**",
    "**New questions opened**",
)


def wait_for(condition, what="the condition", timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


class DaemonProcess:
    """`beckmann run`, with this test in the place of systemd."""

    def __init__(self, log, environment, command=None):
        self.log = log
        self.messages = []
        self._folder = tempfile.TemporaryDirectory()  # a socket's path must be short
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(f"{self._folder.name}/notify")
        self._socket.settimeout(0.1)
        environment = os.environ | {"NOTIFY_SOCKET": f"{self._folder.name}/notify"} | environment
        with log.open("ab") as output:
            command = command or [sys.executable, "-m", "beckmann_agent", "run"]
            self.process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def ready(self):
        wait_for(lambda: "READY=1" in self.messages or self.process.poll() is not None, "the daemon to be ready")
        assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        code = self.process.wait(60)
        self._listener.join()
        self._socket.close()
        self._folder.cleanup()
        return code

    def kill(self):
        return self.stop(signal.SIGKILL)

    def _listen(self):
        while True:
            try:
                self.messages.append(self._socket.recv(4096).decode())
            except TimeoutError:
                if self.process.poll() is not None:
                    return


class Desk:
    def __init__(self, home, clock):
        self.home, self.clock = home, clock
        self.inbox, self.outbox = home / "beckmann/inbox", home / "beckmann/outbox"
        self.memory, self.workspace = home / "self-improving", home / "beckmann/workspace"
        self.state = home / ".local/state/beckmann"
        self.log = home / "daemon.log"
        self._cleanups = []

    def drop(self, name, content) -> Path:
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def tick(self, file, label):
        text = self.read(file)
        assert f"- [ ] {label}\n" in text
        (self.outbox / file).write_text(text.replace(f"- [ ] {label}\n", f"- [x] {label}\n"), encoding="utf-8")

    def read(self, file):
        return (self.outbox / file).read_text(encoding="utf-8")

    def result(self, name):
        return Outbox(self.outbox).load(name)

    def results(self):
        return sorted(path.name for kind in ("answer", "offer", "error") for path in self.outbox.glob(f"*.{kind}.md"))

    def waiting(self):
        return sorted(path.name for path in self.inbox.glob("[!.]*") if path.name not in ("deep", "done", "failed"))

    def wait(self, file, timeout=60):
        wait_for((self.outbox / file).exists, file, timeout)
        return self.read(file)

    def agent(self):
        agent = Agent.open(clock=self.clock)
        self._cleanups.append(agent.close)
        return agent

    def run_once(self):
        with Agent.open(clock=self.clock) as agent:
            Daemon(agent.parts, once=True).run()

    def start_thread(self):
        """In this process, so that the test holds its clock."""
        parts = Parts(load_settings(), self.clock, daemon=True)
        daemon, ready = Daemon(parts), threading.Event()
        thread = threading.Thread(target=daemon.run, args=(ready.set,), daemon=True)
        thread.start()
        self._cleanups += [parts.close, lambda: thread.join(30), daemon.stop]
        assert ready.wait(60)
        return daemon

    def spawn(self, command=None, **settings):
        environment = {f"BECKMANN_{name.upper()}": str(value) for name, value in settings.items()}
        daemon = DaemonProcess(self.log, environment, command)
        self._cleanups.append(daemon.kill)
        return daemon

    def start(self, **settings):
        return self.spawn(**settings).ready()

    def close(self):
        for cleanup in reversed(self._cleanups):
            cleanup()
        if self.log.exists():
            print(self.log.read_text(errors="replace")[-6000:])  # shown when the test fails

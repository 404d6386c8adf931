"""The daemon's main loop. It only looks and hands out work, so the systemd watchdog is always fed."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.home.page import NAMES
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.lanes import Lane
from beckmann_agent.service import logs
from beckmann_agent.service.chores import Chores
from beckmann_agent.service.dispatch import Dispatcher
from beckmann_agent.service.folders import Folders
from beckmann_agent.service.hook_desk import HookDesk
from beckmann_agent.service.inbox.intake import Intake
from beckmann_agent.service.inbox.responses import Responses
from beckmann_agent.service.inbox.settling import Settler
from beckmann_agent.service.inbox.typing import pause_for
from beckmann_agent.service.inbox.watcher import Watcher
from beckmann_agent.service.pools import Pool
from beckmann_agent.service.pulse import Pulse
from beckmann_agent.service.state import InstanceLock
from beckmann_agent.storage.files import TEMPORARY_PREFIX
from beckmann_agent.storage.stamps import Stamp
from beckmann_agent.wiring import Parts

SHUTDOWN_GRACE = 5.0
FULL_RESCAN_INTERVAL = 3600.0
ONCE_TRIES = 3  # how often --once tries a request that fails for a reason outside it
_WAKE = Path()


class Daemon:
    def __init__(self, parts: Parts, *, once: bool = False) -> None:
        self._parts, self._settings, self._once = parts, parts.settings, once
        self._tolerated = parts.faults.tolerated
        self._events: SimpleQueue[Path | None] = SimpleQueue()  # the only kind that a signal handler may write to
        self._stop = False
        self._lock = InstanceLock(parts.settings)
        self._lock.hold()
        self._pulse = Pulse(parts.settings, parts.now, parts.faults)
        logs.configure(parts.settings, parts.faults, daemon=True, on_error=self._pulse.errors.append)
        self._folders = Folders(parts)
        self._watcher = Watcher(self._folders.watched, self._events.put)
        self._settler = Settler(parts.settings.settle_time, self._pause_for)
        workers = {Lane.QUICK: 1, Lane.GRAPH: 1, Lane.MODEL: parts.settings.model.concurrency}
        self._lanes = {lane: Pool(lane.value, count, self._on_idle) for lane, count in workers.items()}
        self._dispatcher = Dispatcher(parts, self._lanes, self._look_again, self._answered)
        self._intake = Intake(parts, self._folders.inbox, self._dispatcher)
        self._responses = Responses(parts, self._dispatcher)
        repairs = self._folders.repairs(self._watcher)
        self._chores = Chores(parts, self._lanes[Lane.MODEL], once, self._on_idle, self._pulse.take_errors, repairs)
        self._hooks = HookDesk(parts, self._on_idle)
        self._pools = [*self._lanes.values(), *self._chores.pools, *self._hooks.pools]
        self._next_tick = self._next_rescan = self._next_full_rescan = 0.0

    def run(self, on_ready: Callable[[], None] = lambda: None) -> None:
        try:
            self._start()
            on_ready()
            self._pulse.tell_systemd("READY=1")
            while not self._stop and not self._turn():
                self._wait()
        finally:
            self._shut_down()
        if self._once and (stuck := [path.name for path in self._dispatcher.failures]):
            raise BeckmannError(f"Could not finish {', '.join(stuck[:5])}.", "Mend the error above and run again.")

    def stop(self) -> None:
        self._stop = self._dispatcher.stopping = True
        self._events.put(_WAKE)

    def _start(self) -> None:
        self._folders.ensure()
        self._folders.sweep()
        with self._tolerated("read the ledger"):
            self._parts.claims.count_interrupted(crashed=self._pulse.watch_for_crashes())
        if not self._once:
            self._parts.models.start()
            self._parts.models.warm()
            self._watcher.restart()
            self._hooks.listen()
        self._chores.load_graph()

    def _turn(self) -> bool:
        """One round. Returns True when --once has nothing left to do."""
        now = time.monotonic()
        if now >= self._next_rescan:
            self._next_rescan = float("inf") if self._once else now + self._settings.rescan_interval
            with nullcontext() if self._once else self._tolerated("scan the folders"):  # --once has no second chance
                self._rescan(now)
        with self._tolerated("take in files"):
            for path, settled in self._settler.settled(now):
                if self._folders.inbox.is_request(path):
                    self._intake.take(path, settled)
                else:
                    self._responses.take(path)
        if now >= self._next_tick:
            self._next_tick = now + self._pulse.watchdog_interval
            self._pulse.beat(self._dispatcher.waiting)
            with self._tolerated("start what is due"):
                self._responses.take_expired()
                self._intake.take_queued()
                self._chores.tick(jobs=not self._once, busy=self._dispatcher.waiting > 0)
        return self._once and self._is_finished()

    def _rescan(self, now: float) -> None:
        self._folders.ensure()
        self._lock.hold()
        if not self._once and not self._watcher.healthy():
            self._watcher.restart()
        self._intake.recover_late_text()
        everything = now >= self._next_full_rescan
        self._next_full_rescan = now + FULL_RESCAN_INTERVAL if everything else self._next_full_rescan
        for path in self._folders.inbox.requests():
            if not self._dispatcher.is_busy(path):
                self._settler.note(path, now)
        for path in self._responses.changed(everything=everything):
            self._settler.note(path, now)
        self._chores.rescan()
        self._hooks.rescan(listening=not self._once)
        self._pulse.scanned()
        if not self._once and not (self._folders.inbox.deep.is_dir() and self._watcher.healthy()):
            self._follow(None)  # a folder went or came during this very scan, when no watch could report it

    def _wait(self) -> None:
        until = min(self._next_tick, self._next_rescan, self._settler.next_due() or self._next_tick)
        changed: set[Path | None] = set()
        with suppress(Empty):
            changed.add(self._events.get(timeout=max(0.0, until - time.monotonic())))
            while len(changed) < 1000:
                changed.add(self._events.get_nowait())
        with self._tolerated("follow a change"):
            for path in changed - {_WAKE}:
                self._follow(path)

    def _follow(self, path: Path | None) -> None:
        settings = self._settings
        # Our lock keeps a deleted inbox open, so the kernel reports only the folders inside it as gone.
        if path is None or path == self._folders.inbox.deep:
            self._next_rescan = min(self._next_rescan, time.monotonic() + 0.5)  # time for whoever is making it anew
        elif path.name.startswith(TEMPORARY_PREFIX) or (path.parent == settings.outbox_dir and path.name in NAMES):
            return
        elif self._folders.inbox.is_request(path):
            self._settler.note(path, time.monotonic())
            if path.exists():
                self._parts.models.warm()
        elif self._responses.is_response(path):
            self._settler.note(path, time.monotonic())
            self._chores.home_changed()
        else:
            folders = (settings.outbox_dir, settings.memory_dir, settings.workspace_dir)  # one may lie in another
            inner = max(filter(path.is_relative_to, folders), key=lambda folder: len(folder.parts), default=None)
            if inner == settings.outbox_dir:
                self._chores.outbox_changed()
            elif inner:
                self._chores.memory_changed()
            elif any(path.is_relative_to(top) and _is_shown(path.relative_to(top)) for top in settings.note_dirs):
                self._chores.notes_changed()

    def _pause_for(self, path: Path, seen: Stamp) -> float | None:
        return pause_for(path, seen, once=self._once) if self._folders.inbox.is_request(path) else 0.0

    def _is_finished(self) -> bool:
        """--once runs the jobs last, so that the flush has this run's exchanges."""
        if not self._is_idle():
            return False
        if self._chores.ran_jobs:
            return True
        self._chores.memory_changed()
        self._chores.tick(jobs=True)
        return False

    def _is_idle(self) -> bool:
        submitted = sum(pool.submitted for pool in self._pools)
        idle = not any(self._pools) and not self._settler
        return idle and submitted == sum(pool.submitted for pool in self._pools)  # nothing changed lanes as we looked

    def _on_idle(self) -> None:
        if self._once:
            self._events.put(_WAKE)

    def _look_again(self, path: Path, delay: float | None) -> None:
        if not self._once or self._dispatcher.failures.get(path, 0) <= ONCE_TRIES:
            self._settler.note(path, time.monotonic(), delay)
            self._events.put(_WAKE)

    def _answered(self, result: Result) -> None:
        if result.route == "graph" or result.reason == "no-coverage":
            self._chores.gaps_recorded()

    def _shut_down(self) -> None:
        self._dispatcher.stopping = True
        self._pulse.tell_systemd("STOPPING=1")
        self._watcher.stop()
        self._hooks.close()
        for pool in self._pools:
            pool.stop()
        self._parts.models.language.close()  # the flush still needs the embedder
        self._parts.index.close()
        deadline = time.monotonic() + SHUTDOWN_GRACE
        for pool in self._pools:
            pool.join(deadline - time.monotonic())
        with self._tolerated("flush the exchanges"):
            self._parts.proactive.flush(self._parts.now(), use_model=False)
        self._chores.show()
        self._parts.models.close()
        self._pulse.scanned()
        self._lock.release()
        logger.info("Stopped")


def _is_shown(path: Path) -> bool:
    """Obsidian and git write to their own folders all the time."""
    return not any(part.startswith(".") and part != ".gitignore" for part in path.parts)

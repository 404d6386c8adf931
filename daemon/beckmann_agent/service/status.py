"""Everything that `beckmann status` shows, read from files alone so that it is quick and needs no daemon."""

from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

from beckmann_agent.faults import Faults
from beckmann_agent.home.trouble import Indexed
from beckmann_agent.home.waiting import waiting
from beckmann_agent.memory.sizes import tier_sizes
from beckmann_agent.models.status import model_status
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.outbox.working import Working
from beckmann_agent.scope import Scope
from beckmann_agent.service.inbox.folder import Inbox
from beckmann_agent.service.state import JOBS, JobTimes, daemon_dir, is_running, read_json
from beckmann_agent.settings import Settings
from beckmann_agent.storage.bounded import read_file


def collect(settings: Settings) -> dict[str, Any]:
    path = daemon_dir(settings) / "status.json"
    reported, running = read_json(path), is_running(settings)
    return {
        "daemon": {
            "running": running,
            "pid": reported.get("pid") if running else None,
            "started": reported.get("started") if running else None,
            "last_scan": _iso(datetime.fromtimestamp(path.stat().st_mtime).astimezone()) if reported else None,
        },
        "inbox": str(settings.inbox_dir),
        "outbox": str(settings.outbox_dir),
        "queue": sum(1 for _ in Inbox(settings).requests()),
        "rate_limited": sum(1 for _ in (settings.inbox_dir / ".queued").glob("q-*.json")),
        "offers": Outbox(settings.outbox_dir).waiting_offers(),
        "waiting": [*map(asdict, waiting(settings, datetime.now().astimezone().date()))],
        "working": [*map(asdict, Working(settings.state_dir).current())],
        "notes": Indexed(settings.state_dir).read(),
        "memory": tier_sizes(Scope.of(settings))
        | {"hot_limit": settings.hot_limit, "left_out_of_prompt": _left_out(settings)},
        "jobs": {job: _times(JobTimes(settings), job) for job in JOBS},
        "model": asdict(model_status(settings)),
        "last_error": Faults(settings).last() or reported.get("last_error"),
    }


def _times(times: JobTimes, job: str) -> dict[str, str | None]:
    last = times.last(job)
    return {"last": _iso(last), "next": _iso(last + times.interval(job))} if last else {"last": None, "next": None}


def _iso(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def _left_out(settings: Settings) -> int:
    with suppress(OSError, ValueError):
        return int(read_file(settings.state_dir / "hot-left-out", 64))
    return 0

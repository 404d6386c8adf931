"""Which hosts are connected, and the steps that connect or disconnect one."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.hosts.connecting.bundles import Launch
from beckmann_agent.hosts.connecting.clients import Client, Plan, client
from beckmann_agent.hosts.connecting.steps import Write
from beckmann_agent.hosts.events import TITLES
from beckmann_agent.places import xdg_home
from beckmann_agent.settings import ENV_PREFIX
from beckmann_agent.storage.records import Fields, load_record, save_record

_PLACES = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")


def connected_at(host: str) -> datetime | None:
    """When its files were last written, if it is connected."""
    return datetime.fromisoformat(at) if (at := _record(host).get("at")) else None


@dataclass(frozen=True)
class Connection:
    host: str
    command: Sequence[str]  # what starts this installation

    def connecting(self) -> Plan:
        return self._installed().connecting(_record(self.host).get("theirs"))

    def connect(self, plan: Plan, now: datetime) -> None:
        """The record comes first, so that a disconnect also takes back one that failed half way."""
        fields = {"at": now.isoformat(timespec="seconds"), "theirs": plan.theirs}
        is_changed = any(isinstance(step, Write) and step.outdated() for step in plan.steps)
        save_record(_folder() / f"{self.host}.json", fields if is_changed else fields | _record(self.host))
        for step in plan.steps:
            step.do()

    def disconnecting(self) -> Plan:
        if not (record := _record(self.host)):
            return Plan([])
        own = self._client()
        steps = [*own.disconnecting(record["theirs"])] if shutil.which(self.host) else []  # it may be uninstalled
        return Plan([*steps, own.removal(record["theirs"])])

    def disconnect(self, plan: Plan) -> None:
        for step in plan.steps:
            step.do()
        shutil.rmtree(_folder() / self.host, ignore_errors=True)
        (_folder() / f"{self.host}.json").unlink(missing_ok=True)

    def fault(self) -> str:
        return self._installed().fault(_record(self.host)["theirs"])

    def _installed(self) -> Client:
        if shutil.which(self.host) is None:
            raise BeckmannError(
                f"{TITLES[self.host]} is not installed: `{self.host}` is not on the PATH.",
                "Install it, or add its folder to the PATH."
                + f" If you have given it up: beckmann disconnect {self.host}" * bool(_record(self.host)),
            )
        return self._client()

    def _client(self) -> Client:
        places = {name: os.environ[name] for name in _PLACES if os.environ.get(name)}
        settings = sorted(name for name in os.environ if name.startswith(ENV_PREFIX))
        return client(self.host, _folder() / self.host, Launch(self.command, places, settings))


def _record(host: str) -> Fields:
    return load_record(_folder() / f"{host}.json")


def _folder() -> Path:
    return xdg_home("XDG_DATA_HOME", ".local/share") / "beckmann" / "hosts"

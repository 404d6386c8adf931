"""Each host's own way to take in a server, a skill and hooks, and to give them up."""

import json
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from beckmann_agent.hosts.connecting import bundles
from beckmann_agent.hosts.connecting.bundles import NAME, Launch
from beckmann_agent.hosts.connecting.steps import Remove, Run, Step, Write, asked
from beckmann_agent.proactive.context.openclaw import openclaw_home
from beckmann_agent.storage.text import readable_text

MARKETPLACE = f"{NAME}-local"  # apart from the repository's, which starts whatever `beckmann` is on the PATH
PLUGIN = f"{NAME}@{MARKETPLACE}"
TRUST_HOOKS = "Start Codex, type /hooks and trust beckmann's three hooks. Until then it skips them without a word."


@dataclass(frozen=True)
class Plan:
    steps: list[Step]
    yours: list[str] = field(default_factory=list)  # what only the user may do
    theirs: list[str] = field(default_factory=list)  # what the user had set up before, which a disconnect leaves


class Client(Protocol):
    def connecting(self, theirs: list[str] | None) -> Plan:
        """`theirs` is None at the first time."""

    def disconnecting(self, theirs: list[str]) -> Iterator[Step]:
        """The host's own commands."""

    def removal(self, theirs: list[str]) -> Remove: ...

    def fault(self, theirs: list[str]) -> str:
        """Why the connection does not work, if it does not."""


@dataclass(frozen=True)
class Plugin:
    """Claude Code and Codex, which differ in their verbs."""

    host: str
    folder: Path
    launch: Launch

    def connecting(self, theirs: list[str] | None) -> Plan:
        is_claude = self.host == "claude"
        steps: list[Step] = [self._files(), self._run("marketplace", "add", str(self.folder))]
        steps.append(self._run("install" if is_claude else "add", PLUGIN))
        return Plan(steps, [] if is_claude else [TRUST_HOOKS])

    def disconnecting(self, theirs: list[str]) -> Iterator[Step]:
        if self._listed():
            yield self._run("uninstall" if self.host == "claude" else "remove", PLUGIN)
        if MARKETPLACE in json.dumps(asked(self.host, "plugin", "marketplace", "list", "--json")):
            yield self._run("marketplace", "remove", MARKETPLACE)

    def removal(self, theirs: list[str]) -> Remove:
        return Remove(self.folder, [*self._files().files])

    def fault(self, theirs: list[str]) -> str:
        if not (listed := self._listed()) or not listed.get("enabled"):
            return f"the plugin {PLUGIN} is {'disabled' if listed else 'not installed'}"
        return _outdated(self._files())

    def _files(self) -> Write:
        return Write(self.folder, bundles.marketplace(MARKETPLACE, self.host, self.launch))

    def _listed(self) -> dict[str, Any] | None:
        found = asked(self.host, "plugin", "list", "--json") or []
        plugins = found.get("installed", []) if isinstance(found, dict) else found
        return next((each for each in plugins if PLUGIN in (each.get("id"), each.get("pluginId"))), None)

    def _run(self, *arguments: str) -> Run:
        return Run([self.host, "plugin", *arguments])


@dataclass(frozen=True)
class Extension:
    """Gemini CLI, which installs a copy."""

    folder: Path
    launch: Launch

    def connecting(self, theirs: list[str] | None) -> Plan:
        if not self.fault([]):
            return Plan([self._files(self.folder)])
        install = ["gemini", "extensions", "install", str(self.folder), "--consent"]
        remedy = f"If it asks whether you trust the folder, only you may answer. In a terminal: {shlex.join(install)}"
        return Plan([self._files(self.folder), *self._uninstalling(), Run(install, may_ask=True, remedy=remedy)])

    def disconnecting(self, theirs: list[str]) -> Iterator[Step]:
        yield from self._uninstalling()

    def removal(self, theirs: list[str]) -> Remove:
        return Remove(self.folder, [*self._files(self.folder).files])

    def fault(self, theirs: list[str]) -> str:
        if not self._copy.is_dir():
            return "the extension is not installed"
        return _outdated(self._files(self._copy)) or ("the extension is disabled" if self._is_disabled() else "")

    def _is_disabled(self) -> bool:
        """For the whole home folder; to disable it for one project is a choice."""
        with suppress(ValueError, LookupError, TypeError):
            rules = json.loads(readable_text(self._copy.with_name("extension-enablement.json")))[NAME]["overrides"]
            return f"!{self._copy.parents[2]}/*" in rules
        return False

    @property
    def _copy(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "extensions" / NAME

    def _uninstalling(self) -> list[Step]:
        return [Run(["gemini", "extensions", "uninstall", NAME])] if self._copy.is_dir() else []

    def _files(self, folder: Path) -> Write:
        return Write(folder, bundles.extension(self.launch))


@dataclass(frozen=True)
class OpenClaw:
    """Its settings are patched, because `hooks enable` also flips the switch for all hooks, and leaves it so."""

    launch: Launch
    _SERVER, _TIMEOUT = f"mcp.servers.{NAME}", "requestTimeoutMs"

    def connecting(self, theirs: list[str] | None) -> Plan:
        if theirs is None:
            theirs = [name for name in self._files([]).files if os.path.lexists(openclaw_home() / name)]
            own = self._setting(self._SERVER) or {}
            theirs += [self._SERVER] * bool(own) + [self._TIMEOUT] * (self._TIMEOUT in own)
        hooks = self._setting("hooks.internal") or {}
        # Where all hooks are on and none is named, naming one would turn the others off.
        are_all_on = hooks.get("enabled") and not hooks.get("entries")
        server = {} if self._SERVER in theirs else self.launch.server
        server |= {} if self._TIMEOUT in theirs else {self._TIMEOUT: bundles.LONGEST_CALL * 1000}
        patch = {"mcp": {"servers": {NAME: server}}} | ({} if are_all_on else _hook_entry({"enabled": True}))
        yours = [f"Your own {openclaw_home() / name} stays as it is." for name in theirs if "/" in name]
        if hooks.get("enabled") is False:
            yours.append("You have OpenClaw's hooks off. To turn them on: openclaw hooks enable beckmann")
        return Plan([self._files(theirs), _patching(patch)], yours, theirs)

    def disconnecting(self, theirs: list[str]) -> Iterator[Step]:
        server = {self._TIMEOUT: None} if self._SERVER in theirs else None
        patch = {} if self._TIMEOUT in theirs else {"mcp": {"servers": {NAME: server}}}
        is_named = NAME in (self._setting("hooks.internal") or {}).get("entries", {})
        if patch := patch | (_hook_entry(None) if is_named else {}):
            yield _patching(patch)

    def removal(self, theirs: list[str]) -> Remove:
        return Remove(openclaw_home(), [*self._files(theirs).files])

    def fault(self, theirs: list[str]) -> str:
        if not self._setting(self._SERVER):
            return "its settings have no MCP server beckmann"
        hooks = self._setting("hooks.internal") or {}
        named = hooks.get("entries", {})
        is_on = named.get(NAME, {}).get("enabled") if named else hooks.get("enabled")
        return _outdated(self._files(theirs)) if is_on and hooks.get("enabled") is not False else "the hook is off"

    def _files(self, theirs: list[str]) -> Write:
        files = bundles.openclaw_files(self.launch, openclaw_home())
        return Write(openclaw_home(), {name: text for name, text in files.items() if name not in theirs})

    def _setting(self, path: str) -> Any:
        return asked("openclaw", "config", "get", path, "--json")


def client(host: str, folder: Path, launch: Launch) -> Client:
    if host == "openclaw":
        return OpenClaw(launch)
    return Extension(folder, launch) if host == "gemini" else Plugin(host, folder, launch)


def _outdated(files: Write) -> str:
    return next((f"{path} is missing, or is for another installation" for path in files.outdated()), "")


def _hook_entry(value: object) -> dict[str, Any]:
    return {"hooks": {"internal": {"entries": {NAME: value}}}}


def _patching(patch: dict[str, Any]) -> Run:
    return Run(["openclaw", "config", "patch", "--stdin"], json.dumps(patch))

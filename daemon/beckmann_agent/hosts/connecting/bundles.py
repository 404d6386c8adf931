"""The files of the plugin, the extension and OpenClaw's hook, for a given way to start `beckmann`."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from beckmann_agent import __version__
from beckmann_agent.storage.templates import fill, packaged

NAME = "beckmann"
LONGEST_CALL = 600  # seconds; a deep answer on a CPU takes minutes
_HOOK_TIMEOUT = 15  # seconds; the hook gives up by itself before
_ABOUT = {
    "name": NAME,
    "version": __version__,
    "description": "Long-term memory in your own Markdown files, shared by all your coding agents.",
}
_AUTHOR = {"name": "beckmann-agent"}
Files = dict[str, str]


@dataclass(frozen=True)
class Launch:
    command: Sequence[str] = (NAME,)
    environment: Mapping[str, str] = field(default_factory=dict)  # what says where the settings are
    passed_on: Sequence[str] = ()  # variables with settings, which Codex hands to a server only when told to

    @property
    def server(self) -> dict[str, object]:
        program, *arguments = self.command
        return {"command": program, "args": [*arguments, "mcp"]} | (
            {"env": dict(self.environment)} if self.environment else {}
        )

    def hooks(self, host: str, events: Mapping[str, str], timeout: int) -> str:
        """`events` has the matcher of each, if any."""
        setting = ["env", *map("=".join, self.environment.items())] if self.environment else []
        hook = {"type": "command", "command": shlex.join([*setting, *self.command, "hook", host]), "timeout": timeout}
        groups = {name: [({"matcher": only} if only else {}) | {"hooks": [hook]}] for name, only in events.items()}
        return _json({"hooks": groups})


def marketplace(name: str, host: str, launch: Launch) -> Files:
    """For Claude Code and Codex. There is no hook before a compaction, so none can hold one up."""
    listed = {"name": NAME, "source": "./plugin", "description": _ABOUT["description"]}
    for_codex = {"tool_timeout_sec": LONGEST_CALL, "env_vars": [*launch.passed_on]} if host == "codex" else {}
    events = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), "")
    return {
        ".claude-plugin/marketplace.json": _json(
            {"name": name, "owner": _AUTHOR, "description": _ABOUT["description"], "plugins": [listed]}
        ),
        "plugin/.claude-plugin/plugin.json": _json(_ABOUT | {"author": _AUTHOR, "license": "MIT"}),
        "plugin/.mcp.json": _json({"mcpServers": {NAME: launch.server | for_codex}}),
        "plugin/hooks/hooks.json": launch.hooks(host, events, _HOOK_TIMEOUT),
        f"plugin/skills/{NAME}/SKILL.md": _skill(),
    }


def extension(launch: Launch) -> Files:
    """For Gemini CLI, whose automatic PreCompress fires before every model call."""
    events = dict.fromkeys(("SessionStart", "BeforeAgent", "AfterAgent"), "") | {"PreCompress": "manual"}
    return {
        "gemini-extension.json": _json(_ABOUT | {"mcpServers": {NAME: launch.server}}),
        "hooks/hooks.json": launch.hooks("gemini", events, _HOOK_TIMEOUT * 1000),
        f"skills/{NAME}/SKILL.md": _skill(),
    }


def openclaw_files(launch: Launch, home: Path) -> Files:
    """By their paths in OpenClaw's folder."""
    values = {"command": [*launch.command], "environment": dict(launch.environment), "home": str(home)}
    handler = fill("hosts/connecting/openclaw/handler.js", **{name: json.dumps(each) for name, each in values.items()})
    return {
        f"hooks/{NAME}/HOOK.md": packaged("hosts/connecting/openclaw/HOOK.md"),
        f"hooks/{NAME}/handler.js": handler,
        f"skills/{NAME}/SKILL.md": _skill(),
    }


def _skill() -> str:
    here = Path(__file__).resolve()
    in_wheel = here.with_name("SKILL.md")
    return (in_wheel if in_wheel.exists() else here.parents[4] / "skills" / NAME / "SKILL.md").read_text("utf-8")


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"

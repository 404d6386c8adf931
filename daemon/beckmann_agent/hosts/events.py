"""What a host tells its hook, and how the hook answers."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from beckmann_agent.errors import UsageError
from beckmann_agent.proactive.context import openclaw
from beckmann_agent.proactive.context.formats import typed

TITLES = {"claude": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI", "openclaw": "OpenClaw"}
Kind = Literal["start", "prompt", "compressed", "pause", "other"]
_KINDS: dict[str, Kind] = {
    "SessionStart": "start",
    **dict.fromkeys(("UserPromptSubmit", "BeforeAgent"), "prompt"),
    **dict.fromkeys(("Stop", "AfterAgent", "PreCompact", "PreCompress", "SessionEnd"), "pause"),
}


@dataclass(frozen=True)
class Event:
    host: str
    kind: Kind
    conversation: str
    name: str = ""  # as the host calls it
    folder: Path | None = None
    transcripts: tuple[Path, ...] = ()
    prompt: str = ""  # what the user typed
    source: str = ""  # of a start: startup, resume, fork, clear or compact


def checked_host(name: str) -> str:
    if name not in TITLES:
        raise UsageError(f"There is no host {name[:40]!r}.", f"Name one of {', '.join(TITLES)}.")
    return name


def read_event(host: str, data: str, folder: str) -> Event:
    """`folder` is the hook's own working folder, for an event that names none."""
    try:
        fields = dict(json.loads(data.removeprefix("\ufeff")))
        context = dict(fields.get("context") or {})
    except (ValueError, TypeError, RecursionError):
        raise UsageError("Its input was no JSON object.", "The host sends the event on standard input.") from None
    texts = {name: value for name, value in (fields | context).items() if isinstance(value, str)}
    if checked_host(host) == "openclaw" and "hook_event_name" not in texts:
        return _from_openclaw(texts)
    if "hook_event_name" not in texts:
        raise UsageError("Its input named no `hook_event_name`.", f"Run `beckmann connect {host}` again.")
    name, transcript = texts["hook_event_name"], texts.get("transcript_path", "")
    host = "codex" if Path(transcript).name.startswith("rollout-") else host  # it installs Claude Code's plugin too
    kind = "compressed" if (name, texts.get("trigger")) == ("PreCompress", "manual") else _KINDS.get(name, "other")
    return Event(
        host,
        "other" if texts.get("agent_id") else kind,  # a subagent's prompts are an assistant's words
        f"{host}/{texts.get('session_id') or transcript}",
        name,
        Path(texts.get("cwd") or folder),
        (Path(transcript).expanduser(),) if transcript else (),
        typed(texts.get("prompt", "")) if kind == "prompt" else "",
        texts.get("source", ""),
    )


def reply(event: Event, context: str) -> str:
    """For standard output. Gemini CLI wants JSON even when there is nothing to say."""
    if not context:
        return "{}\n" if event.host == "gemini" else ""
    return json.dumps({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}}) + "\n"


def _from_openclaw(texts: dict[str, str]) -> Event:
    """It has no working folder. Outside its main session, only its database tells whether the user was speaking."""
    is_heard = texts.get("action") == "received" and re.fullmatch(r"agent:[^:]+:main", texts.get("sessionKey", ""))
    home = Path(texts["home"]) if "home" in texts else openclaw.openclaw_home()
    said = typed(texts.get("content", "")) if is_heard else ""
    return Event("openclaw", "pause", "openclaw", transcripts=tuple(openclaw.databases(home)), prompt=said)

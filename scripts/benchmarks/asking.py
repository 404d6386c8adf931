"""What the benchmarks of answers from notes share: an agent on given notes, and how a reply is read.

It uses only the public API, so that it also runs against the release's code.
"""

import argparse
import re
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from beckmann_agent import Agent
from benchmarks.common import scratch_home

HEAD = 300  # the characters of a reply that are scored
_FOLDERS = {"memory_dir": "self-improving", "workspace_dir": "workspace", "state_dir": "state"}
_MARK = ".benchmark"
_FOOT = re.compile(r"\n(?:\*\*[^*\n]+\*\*\n|No source:|\*[^*\n].*\*$)", re.MULTILINE)
# The release has no `Result.basis`.
_DISCLAIMER = re.compile(
    r"(?:n't|not) (?:know|have|say|mention|contain|specif|provide|find|see|sure|able|in (?:your|the|my) )"
    r"|\bno (?:information|record|mention|note)|nothing (?:in|on|about)|\bunable to",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reply:
    text: str
    basis: str  # notes, general or unknown; unlabelled from the release; or the route, if that is not standard
    seconds: float

    @property
    def body(self) -> str:
        """What stands above the sources, without Markdown's escapes."""
        return re.sub(r"\\(?=\W|_)", "", _FOOT.split(self.text.strip(), maxsplit=1)[0]).strip()

    @property
    def refused(self) -> bool:
        return self.basis == "unknown"


def ask(agent: Agent, question: str, *, project: str | None = None, thread: str | None = None) -> Reply:
    started = time.perf_counter()
    result = agent.ask(question, project=project, thread=thread)
    seconds = time.perf_counter() - started
    if result.route != "standard":
        return Reply(result.answer, result.route, seconds)
    worded = "unknown" if _DISCLAIMER.search(Reply(result.answer, "", 0).body[:HEAD]) else "unlabelled"
    return Reply(result.answer, getattr(result, "basis", worded), seconds)


def options_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"scripts/bench {name}", description=description)
    parser.add_argument("--show", action="store_true", help="print each reply with its key")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the folders and their embeddings here")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a setting: model.backend=none, embedder=none"
    )
    return parser


@contextmanager
def agent_on(notes: Mapping[str, str], now: datetime, kept: Path | None, settings: Sequence[str]) -> Iterator[Agent]:
    """`notes` has texts by their paths, which start with `self-improving/` or `workspace/`.

    Of an earlier run in `kept`, only the index stays. Its notes are read again, but no text is embedded twice.
    """
    given = {name.replace(".", "__"): value for name, _, value in (each.partition("=") for each in settings)}
    with scratch_home() as home:
        root = _emptied(kept.resolve()) if kept else home
        for name, text in notes.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
        folders = {setting: root / name for setting, name in _FOLDERS.items()}
        with scratch_home(**folders, **given), Agent.open(clock=lambda: now) as agent:
            yield agent


def _emptied(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    files = [path for path in folder.rglob("*") if path.is_file()]
    if files and folder / _MARK not in files:
        raise SystemExit(f"{folder} holds files that no benchmark made. Give --keep an empty folder.")
    for path in files:
        if path.name != _MARK and not path.name.startswith("search.db"):
            path.unlink()
    (folder / _MARK).touch()
    return folder


def share(outcomes: Sequence[bool]) -> str:
    return f"{statistics.fmean(outcomes):.2f} ({sum(outcomes)}/{len(outcomes)})" if outcomes else "none asked"


def show(verdict: str, question: str, key: str, reply: Reply) -> None:
    print(f"{verdict} {question}\n    key: {key}\n    {reply.basis}, {reply.seconds:.1f} s:")
    print("\n".join(f"    | {line}" for line in reply.text.strip().splitlines()), flush=True)

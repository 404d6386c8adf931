import json

import pytest

from beckmann_agent.agent import Agent


class Host:
    """A coding agent, as its hooks see it."""

    def __init__(self, agent, home):
        self.agent, self.home = agent, home

    def repository(self, name, remote=""):
        (folder := self.home / "code" / name).joinpath(".git").mkdir(parents=True, exist_ok=True)
        if remote:
            (folder / ".git/config").write_text(f'[core]\n[remote "origin"]\n\turl = {remote}\n')
        return folder

    def event(self, name, folder="shop", session="1", **fields):
        cwd = self.repository(folder) if isinstance(folder, str) else folder
        return json.dumps({"hook_event_name": name, "session_id": session, "cwd": cwd, **fields}, default=str)

    def hook(self, name, host="claude", **fields):
        said = self.agent.parts.hooks.answer(host, self.event(name, **fields), "/", lambda work: work())
        return json.loads(said or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self, source="startup", **fields):
        return self.hook("SessionStart", source=source, **fields)

    def say(self, prompt, **fields):
        return self.hook("UserPromptSubmit", prompt=prompt, **fields)

    def write(self, name, text):
        (path := self.home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def captured(self):
        return [(each.text, each.project) for each in self.agent.entries() if not each.superseded]


@pytest.fixture
def host(home, clock):
    with Agent.open(clock=clock) as agent:
        yield Host(agent, home)

"""The real clients in a throwaway home. Each test skips unless its client is on the PATH."""

import json
import os
import shutil
import socket
import subprocess

import pytest

from tests.hosts.clients.stand_in import StandIn


class Clients:
    def __init__(self, home, model):
        self.home, self.model = home, model
        self.folder = home / "code" / "shop"
        (self.folder / ".git").mkdir(parents=True)
        subprocess.run(["git", "init", "-q", self.folder], check=True)

    def set_up(self, host):
        """As its user would have: with a model, no reports to its maker, and a setting of their own to keep."""
        if not shutil.which(host):
            pytest.skip(f"needs `{host}` from npm")
        self.settings_of(host).parent.mkdir(exist_ok=True)
        self.settings_of(host).write_text(getattr(self, f"_{host}")())

    def settings_of(self, host):
        names = {"codex": "config.toml", "openclaw": "openclaw.json"}
        return self.home / f".{host}" / names.get(host, "settings.json")

    def say(self, host, prompt, *more):
        """One turn. Returns all that the model was sent."""
        commands = {
            "claude": ["claude", "-p", prompt, *more],
            "codex": ["codex", "exec", "--dangerously-bypass-hook-trust", *more, prompt],
            "gemini": ["gemini", "-m", "gemini-2.5-flash", *more, "-p", prompt],
            "openclaw": ["openclaw", "agent", "--local", "--agent", "main", "-m", prompt],
        }
        self.model.seen()
        self.run(*commands[host])
        return self.model.seen()

    def run(self, *command):
        done = subprocess.run(command, cwd=self.folder, input="", capture_output=True, text=True, timeout=240)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def _claude(self):
        return json.dumps({"env": {"MY_OWN": "setting"}})

    def _codex(self):
        provider = f'name = "local"\nbase_url = "{self.model.url}/v1"\nwire_api = "responses"'
        own = 'model = "MY_OWN"\nmodel_provider = "local"\ncheck_for_update_on_startup = false'
        return f"{own}\n[analytics]\nenabled = false\n[model_providers.local]\n{provider}\n"

    def _gemini(self):
        trusted = {str(self.folder): "TRUST_FOLDER", str(self.home / ".local/share/beckmann"): "TRUST_FOLDER"}
        (self.home / ".gemini/trustedFolders.json").write_text(json.dumps(trusted))
        quiet = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdateNotification": False}}
        own = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "context": {"fileName": "MY_OWN"}}
        return json.dumps(quiet | own)

    def _openclaw(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        models = [{"id": "MY_OWN", "name": "stand-in"}]
        local = {"baseUrl": self.model.url, "apiKey": "dummy", "api": "anthropic-messages", "models": models}
        gateway = {"mode": "local", "port": self.port, "bind": "loopback", "auth": {"mode": "token", "token": "dummy"}}
        own = {"models": {"providers": {"local": local}}, "agents": {"defaults": {"model": "local/MY_OWN"}}}
        quiet = {"update": {"checkOnStart": False}, "discovery": {"mdns": {"mode": "off"}}}
        return json.dumps(own | quiet | {"gateway": gateway})


@pytest.fixture
def clients(home, monkeypatch):
    model = StandIn()
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "CODEX", "GEMINI", "GOOGLE", "OPENCLAW"))]:
        monkeypatch.delenv(name)
    for name in ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
        monkeypatch.setenv(name, model.url)
    for name in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "dummy")
    for name in ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "OPENCLAW_NO_AUTO_UPDATE", "DO_NOT_TRACK"):
        monkeypatch.setenv(name, "1")
    yield Clients(home, model)
    model.shutdown()
    model.server_close()

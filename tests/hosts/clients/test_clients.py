import json
import re
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support.daemon import DEEP, wait_for

pytestmark = pytest.mark.slow
ROOT = Path(__file__).resolve().parents[3]
CORRECTION = "No, we use pnpm in this repo, never npm."


def state_of(beckmann, host):
    return next(
        check["state"] for check in json.loads(beckmann("doctor", "--json", code=None).stdout) if check["name"] == host
    )


def ours(home):
    """The processes of this test's installation."""
    found = psutil.process_iter(["cmdline", "environ"])
    return [
        p for p in found if "beckmann" in str(p.info["cmdline"]) and (p.info["environ"] or {}).get("HOME") == str(home)
    ]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "openclaw"])
def test_connecting_twice_and_disconnecting_keeps_the_users_settings(clients, beckmann, host):
    clients.set_up(host)
    before = clients.settings_of(host).read_text()
    assert "this will:" in beckmann("connect", host, "--dry-run").stdout
    assert clients.settings_of(host).read_text() == before
    said = [beckmann("connect", host).stdout for _ in range(2)]
    assert all("is connected" in each and ("type /hooks" in each) == (host == "codex") for each in said)
    assert state_of(beckmann, host) != "problem"
    assert "is disconnected" in beckmann("disconnect", host).stdout
    after = clients.settings_of(host).read_text()
    assert "MY_OWN" in after and "beckmann" not in after
    left = [*(clients.home / f".{host}").rglob("SKILL.md"), *(clients.home / ".local/share").rglob("*.json")]
    assert not [
        path for path in left if "beckmann" in str(path.relative_to(clients.home)) and "cache" not in path.parts
    ]
    assert "not connected" in beckmann("disconnect", host).stdout


@pytest.mark.parametrize(
    ("first", "second"), [("claude", "claude"), ("claude", "codex"), ("codex", "gemini"), ("gemini", "claude")]
)
def test_a_correction_in_one_host_is_in_the_next_prompt_of_another(clients, beckmann, desk, first, second):
    for host in {first, second}:
        clients.set_up(host)
        beckmann("connect", host)
    daemon = desk.start() if first == "claude" else None
    assert "saved notes" not in clients.say(first, f"{CORRECTION} Install the dependencies.")
    assert clients.say(second, "Add lodash.").count("we use pnpm in this repo") == 1
    notes = (desk.memory / "projects/shop.md").read_text()
    assert notes.count("<!-- beckmann: user") == 1 and f"via {first.title()}" in notes
    assert state_of(beckmann, second) == "ok"
    if daemon:
        daemon.stop()
    wait_for(lambda: not ours(clients.home), "our processes to end")


@pytest.mark.logs_errors("Unknown setting hot_limt")
def test_claude_code_compacts_and_is_briefed_again_and_a_bad_setting_stops_nothing(clients, beckmann):
    clients.set_up("claude")
    beckmann("connect", "claude")
    beckmann("memory", "add", "Deploys happen on Tuesdays.", "--project", "shop")
    clients.say("claude", "Hello.")
    assert clients.say("claude", "When do deploys happen?", "-c").count("Deploys happen on Tuesdays") == 1
    clients.say("claude", "/compact", "-c")
    sent = clients.say("claude", "Go on.", "-c")
    assert sent.count("Deploys happen on Tuesdays") == 1 and "When do deploys happen?" not in sent
    (clients.home / ".config/beckmann").mkdir(parents=True)
    (clients.home / ".config/beckmann/config.toml").write_text("hot_limt = 3\n")
    assert "Still there?" in clients.say("claude", "Still there?", "--no-session-persistence")


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_an_agent_alone_gets_an_offer_and_no_deep_answer(clients, beckmann, desk, monkeypatch, host):
    clients.set_up(host)
    beckmann("connect", host)
    clients.model.calls.append(("ask", {"question": DEEP, "escalate": True}))
    for path in clients.home.glob(".codex/plugins/cache/*/*/*/.mcp.json"):  # or one turn ends before the server is up
        path.write_text(path.read_text().replace('"command"', '"required": true, "command"'))
    monkeypatch.setenv("ENABLE_TOOL_SEARCH", "false")
    clients.say(host, DEEP, *["--allowedTools", "mcp__plugin_beckmann_beckmann__ask"] * (host == "claude"))
    assert desk.results() == ["what-is-consciousness.offer.md"]


def test_openclaw_captures_through_its_gateway_and_recalls_through_mcp(clients, beckmann, desk):
    clients.set_up("openclaw")
    beckmann("connect", "openclaw")
    assert "8 tools" in clients.run("openclaw", "mcp", "probe", "beckmann")
    with (clients.home / "gateway.log").open("w+") as log:
        gateway = subprocess.Popen(["openclaw", "gateway", "run"], stdout=log, stderr=log)
        try:
            wait_for(lambda: re.search(r"gateway\S* \S*ready", Path(log.name).read_text()), "the gateway", 180)
            message = {
                "sessionKey": "agent:main:main",
                "message": "From now on answer in German.",
                "idempotencyKey": "1",
            }
            clients.run("openclaw", "gateway", "call", "chat.send", "--params", json.dumps(message))
            wait_for(lambda: "via OpenClaw" in "".join(path.read_text() for path in desk.memory.glob("memory.md")))
        finally:
            gateway.terminate()
            gateway.wait(60)
    clients.say("openclaw", "I always want temperatures in Celsius, never Fahrenheit.")
    beckmann("run", "--once")
    hot = (desk.memory / "memory.md").read_text()
    assert hot.count("German") == hot.count("Celsius") == 1 and "Fortran" not in hot


def test_the_repositorys_own_plugin_and_extension_are_valid(clients):
    clients.set_up("claude")
    for folder in (ROOT, ROOT / "plugin"):
        clients.run("claude", "plugin", "validate", "--strict", folder)
    clients.set_up("gemini")
    clients.run("gemini", "extensions", "validate", ROOT / "gemini-extension")

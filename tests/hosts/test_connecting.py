"""What needs no real client. The rest is in `clients/`."""

import pytest

from beckmann_agent.errors import BeckmannError
from beckmann_agent.hosts.connecting.connections import Connection, connected_at


def test_a_missing_host_is_named_and_one_that_was_uninstalled_can_be_disconnected(home, monkeypatch, clock):
    monkeypatch.setenv("PATH", str(home))
    connection, program = Connection("openclaw", ["/opt/my tools/beckmann"]), home / "openclaw"
    with pytest.raises(BeckmannError, match="OpenClaw is not installed"):
        connection.connecting()
    program.write_text("#!/bin/sh\n")
    program.chmod(0o700)
    (own := home / ".openclaw/skills/beckmann/SKILL.md").parent.mkdir(parents=True)
    own.write_text("my own copy")
    connection.connect(connection.connecting(), clock())
    assert '["/opt/my tools/beckmann"]' in (home / ".openclaw/hooks/beckmann/handler.js").read_text()
    program.unlink()
    connection.disconnect(connection.disconnecting())
    assert [path for path in (home / ".openclaw").rglob("*") if path.is_file()] == [own]
    assert own.read_text() == "my own copy" and connected_at("openclaw") is None

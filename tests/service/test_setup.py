"""What the shell has, the service gets."""

import tomllib

import pytest

from beckmann_agent.service.setup import config, unit, variables
from beckmann_agent.settings import config_file, load_settings


@pytest.mark.parametrize("vendor", ["openai", "anthropic"])
def test_the_back_ends_key_and_address_are_saved(monkeypatch, vendor):
    monkeypatch.setenv("BECKMANN_MODEL__BACKEND", vendor)
    for each in ("openai", "anthropic"):
        monkeypatch.setenv(f"{each.upper()}_API_KEY", f"key-of-{each}")
        monkeypatch.setenv(f"{each.upper()}_BASE_URL", f"https://{each}.example")
    found = config.only_in_shell(load_settings())
    assert found["model.api_key"] == f"{vendor.upper()}_API_KEY"
    config.save(load_settings(), [*found])
    saved = tomllib.loads(config_file().read_text())["model"]
    assert saved == {"backend": vendor, "api_key": f"key-of-{vendor}", "base_url": f"https://{vendor}.example"}
    assert config_file().stat().st_mode & 0o077 == 0


def test_a_vendors_key_is_not_saved_for_another_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient")
    settings = load_settings(model={"backend": "openai", "base_url": "https://other.example"})
    assert "model.api_key" not in config.only_in_shell(settings)


def test_a_token_goes_to_a_private_file_that_the_unit_reads(monkeypatch, home):
    variables.file().parent.mkdir(parents=True)
    variables.file().write_text("MINE=1\nHF_TOKEN=old\n")
    monkeypatch.setenv("HF_TOKEN", 'a"b$c')
    assert config.save(load_settings(), ["HF_TOKEN"]) == str(variables.file())
    assert variables.file().read_text() == 'MINE=1\nHF_TOKEN="a\\"b\\$c"\n'
    assert variables.file().stat().st_mode & 0o077 == 0
    assert "HF_TOKEN" not in config.only_in_shell(load_settings())
    assert f"EnvironmentFile=-%h/{variables.file().relative_to(home)}\n" in unit.render(["/bin/true"], {})


def test_the_unit_is_found_whether_or_not_systemd_has_the_shells_config_home(monkeypatch, home):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "moved"))
    monkeypatch.setattr(unit, "systemctl", lambda *_: "")
    unit.install()
    paths = [home / top / "systemd/user/beckmann.service" for top in (".config", "moved")]
    assert all("Environment=XDG_CONFIG_HOME=" in path.read_text() for path in paths)
    assert unit.uninstall() and not any(path.exists() for path in paths)

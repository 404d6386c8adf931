import pytest


class Vault:
    def __init__(self, root):
        self.root = root
        (root / ".obsidian").mkdir(parents=True)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def state(self):
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in self.root.rglob("*")}


@pytest.fixture
def vault(home, monkeypatch):
    """Below a hidden folder, which does not make it hidden."""
    monkeypatch.setenv("BECKMANN_NOTE_DIRS", str(home / ".sync/vault"))
    return Vault(home / ".sync/vault")

import os

import pytest

from tests.memory.folders import OpenMemory


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """Syncing guards against power loss, which no test here can cause."""
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.fixture
def memory(settings):
    settings.memory_dir.mkdir()
    memory = OpenMemory(settings)
    yield memory
    memory.close()


@pytest.fixture
def hot(memory):
    return memory.settings.memory_dir / "memory.md"


@pytest.fixture
def warm(memory):
    """Where entries go for the cap."""
    return memory.settings.memory_dir / "domains" / "general.md"

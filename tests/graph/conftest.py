import json
from contextlib import closing

import pytest

from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.models.hub import Models
from beckmann_agent.settings import load_settings
from tests.conftest import CACHE_HOME


@pytest.fixture
def content():
    """A small graph in the first release's spelling."""
    return {
        "entities": [
            {"id": "Tide", "typ": "Effect", "description": "The sea rises and falls twice a day."},
            {"id": "Moon", "typ": "Cause", "description": "Its pull lifts the oceans."},
            {"id": "Überflutung_Küste", "typ": "Effect", "description": "Water covers low land."},
            {"id": "Dyke", "typ": "Remedy", "description": "A bank that holds the water back."},
        ],
        "relations": [
            {"subject": "Moon", "predicate": "triggers", "object": "Tide", "description": "By its gravity."},
            {"subject": "Tide", "predicate": "leads to", "object": "Überflutung_Küste"},
            {"subject": "Dyke", "predicate": "protects against", "object": "Überflutung_Küste"},
        ],
    }


@pytest.fixture
def write(tmp_path):
    def write(content, folder=tmp_path / "release"):
        folder.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else json.dumps(content, indent=2, ensure_ascii=False).encode()
        (folder / "graph.json").write_bytes(data)
        return folder / "graph.json"

    return write


@pytest.fixture
def source_of(settings, write):
    return lambda content: GraphSource(settings, str(write(content)))


@pytest.fixture(scope="module")
def cache_dir():
    return CACHE_HOME / "beckmann"


@pytest.fixture(scope="module")
def english(cache_dir):
    with closing(Models(load_settings(cache_dir=cache_dir, embedder=""))) as models:
        yield models.graph_embedder() or pytest.skip("the graph's encoder could not be downloaded")


@pytest.fixture
def best(embedder, english, cache_dir):
    return Retriever(lambda: embedder, cache_dir, lambda: english)

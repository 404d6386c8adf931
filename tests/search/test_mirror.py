import numpy as np

from beckmann_agent.search import vectors
from beckmann_agent.search.vectors import Mirror, _signs
from tests.search.folder import RecordingEmbedder


def test_a_large_corpus_finds_its_nearest_vectors_by_their_signs():
    stored = np.random.default_rng(1).normal(size=(20_000, 384)).astype(np.float32)
    query = stored[:10].sum(axis=0) / np.linalg.norm(stored[:10].sum(axis=0))
    stored /= np.linalg.norm(stored, axis=1, keepdims=True)
    mirror = Mirror(None, _signs(stored), stored.__getitem__, np.append(np.arange(len(stored)), -1))
    best = np.argsort(-stored @ query)[:10]
    assert np.allclose(mirror.similarity(query)[best], stored[best] @ query, atol=1e-5)
    assert np.isnan(mirror.cosines(query, [len(stored)])).all()


def test_an_index_that_outgrows_memory_finds_the_same(folder, monkeypatch):
    monkeypatch.setattr(vectors, "_ALL_COMPARED", 3)
    folder.embedder = RecordingEmbedder(synonyms={"commute": "I ride a bicycle"})
    folder.write("a.md", "The kettle leaks", "I ride a bicycle")
    before = folder.search("commute")[0]
    folder.write("b.md", "Rent is due", "Tea is out", "The cat is ill")
    after = folder.search("commute")[0]
    assert (before.text, after.text) == ("I ride a bicycle",) * 2 and abs(before.similarity - after.similarity) < 1e-6

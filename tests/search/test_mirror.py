import numpy as np

from beckmann_agent.search.vectors import Mirror, _signs


def test_a_large_corpus_finds_its_nearest_vectors_by_their_signs():
    random = np.random.default_rng(1)
    vectors = random.normal(size=(20_000, 96)).astype(np.float32)
    query = vectors[:10].sum(axis=0) / np.linalg.norm(vectors[:10].sum(axis=0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    scales = np.abs(vectors).max(axis=1) / 127
    rows = np.append(np.arange(len(vectors)), -1)
    mirror = Mirror(np.rint(vectors / scales[:, None]).astype(np.int8), scales, _signs(vectors), rows)
    best = np.argsort(-vectors @ query)[:10]
    assert np.allclose(mirror.similarity(query)[best], vectors[best] @ query, atol=0.005)
    assert np.isnan(mirror.cosines(query, [len(vectors)])).all()

"""Converts a Hugging Face folder with numpy alone: encoders for CTranslate2, language models for ONNX Runtime."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import common_spec, transformer_spec

from beckmann_agent.models.running.store import MANIFEST, Kind
from beckmann_agent.models.worker import unigram
from beckmann_agent.models.worker.carried import CarriedWeights
from beckmann_agent.models.worker.chat import chat_frame
from beckmann_agent.models.worker.decoder import build_decoder
from beckmann_agent.models.worker.weights import Weights
from beckmann_agent.storage.bounded import read_file

Config = dict[str, Any]

_FAMILIES = {
    "language": ("granite", "llama", "qwen2", "smollm3"),
    "embedder": ("bert",),
    "graph_embedder": ("bert", "mpnet"),
    "reranker": ("bert",),
    "verifier": ("roberta",),
}
_MPNET_FIRST_POSITION = 2
_ROBERTA_FIRST_POSITION = 2
_INFERENCES = ("entailment", "neutral", "contradiction")
_MPNET_MAX_DISTANCE = 128
_RERANKER_TOKENS = 256


def read_json(path: Path) -> Config:
    return dict(json.loads(read_file(path))) if path.exists() else {}


def check_family(kind: Kind, config: Config) -> None:
    if config.get("model_type") not in _FAMILIES[kind]:
        raise ValueError(f"its architecture is {config.get('model_type')}, not {' or '.join(_FAMILIES[kind])}")


def convert(kind: Kind, source: Path, target: Path) -> Config:
    """Write the model's files, and return what the manifest must say about running it."""
    if (source / MANIFEST).exists():
        return _carry_over(source, target)
    config, weights = read_json(source / "config.json"), Weights(source)
    check_family(kind, config)
    if kind == "language":
        return _convert_language(config, weights, source, target)
    return _convert_encoder(kind, config, weights, source, target)


def _convert_encoder(kind: Kind, config: Config, weights: Weights, source: Path, target: Path) -> Config:
    if kind == "reranker" and ("classifier.weight" not in weights or len(weights["classifier.weight"]) != 1):
        raise ValueError("it is not a cross-encoder with one score")
    labels = {name.lower(): int(row) for row, name in config.get("id2label", {}).items()}
    if kind == "verifier" and set(labels) != set(_INFERENCES):
        raise ValueError("it does not tell entailment from neutral and contradiction")
    spec = _bert(config, weights, pooler=kind in ("reranker", "verifier"))
    spec.register_vocabulary([""] * spec.get_vocabulary_size())
    spec.validate()
    spec.register_vocabulary([spec.config.unk_token])  # it is handed ids, and a real list takes long to load
    spec.save(str(target))
    tokenizer = read_json(source / "tokenizer.json")
    if kind not in ("reranker", "verifier") and unigram.fits(tokenizer):
        unigram.save(tokenizer, target)
    else:
        shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    first_position = _MPNET_FIRST_POSITION if config["model_type"] == "mpnet" else None
    positions = config["max_position_embeddings"] - (first_position or 0)
    if kind == "reranker":
        head = {"weight": weights["classifier.weight"][0].tolist(), "bias": float(weights["classifier.bias"][0])}
        return {"max_tokens": min(positions, _RERANKER_TOKENS), "head": head}
    if kind == "verifier":
        rows = [labels[name] for name in _INFERENCES]
        weight, bias = (weights[f"classifier.out_proj.{part}"][rows].T.tolist() for part in ("weight", "bias"))
        limit = min(positions - _ROBERTA_FIRST_POSITION, _RERANKER_TOKENS)
        return {"max_tokens": limit, "head": {"weight": weight, "bias": bias}}
    trained_on = read_json(source / "sentence_bert_config.json").get("max_seq_length")
    first = read_json(source / "1_Pooling/config.json").get("pooling_mode_cls_token")
    return {
        "max_tokens": min(positions, trained_on or (tokenizer.get("truncation") or {}).get("max_length", 256)),
        "pooling": "first" if first else "mean",
        "dimensions": config["hidden_size"],
        "first_position": first_position,
    }


def _bert(config: Config, weights: Weights, *, pooler: bool) -> Any:
    if config["hidden_act"] != "gelu" or config.get("position_embedding_type", "absolute") != "absolute":
        raise ValueError("it is not a plain BERT")
    mpnet, roberta = config["model_type"] == "mpnet", config["model_type"] == "roberta"
    encoder = transformer_spec.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=common_spec.EmbeddingsMerge.ADD,
        relative_attention_bias=mpnet,
    )
    encoder.scale_embeddings = False
    weights.fill(encoder.embeddings[0], "embeddings.word_embeddings")
    if mpnet:  # beside a relative bias CTranslate2 adds no positions, so they are handed in as a second token
        weights.fill(encoder.embeddings[1], "embeddings.position_embeddings")
        parts = ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm")
    else:
        first = _ROBERTA_FIRST_POSITION if roberta else 0
        encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"][first:]
        weights.fill(encoder.embeddings[1], "embeddings.token_type_embeddings")
        parts = ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm")
    weights.fill_norm(encoder.layernorm_embedding, "embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        at, attention = f"encoder.layer.{number}", layer.self_attention
        *inputs, output, norm = (f"{at}.attention.{part}" for part in parts)
        weights.fill(attention.linear[0], *inputs)
        weights.fill(attention.linear[1], output)
        weights.fill_norm(attention.layer_norm, norm)
        if mpnet:
            attention.relative_attention_bias = weights["encoder.relative_attention_bias.weight"]
            attention.relative_attention_max_distance = np.int32(_MPNET_MAX_DISTANCE)
        weights.fill(layer.ffn.linear_0, f"{at}.intermediate.dense")
        weights.fill(layer.ffn.linear_1, f"{at}.output.dense")
        weights.fill_norm(layer.ffn.layer_norm, f"{at}.output.LayerNorm")
    spec = transformer_spec.TransformerEncoderModelSpec(encoder, pooling_layer=pooler)
    if pooler:
        weights.fill(spec.pooler_dense, "classifier.dense" if roberta else "pooler.dense")
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    return spec


def _convert_language(config: Config, weights: Weights, source: Path, target: Path) -> Config:
    tokenizer_config = read_json(source / "tokenizer_config.json")
    if (template := source / "chat_template.jinja").exists():
        tokenizer_config["chat_template"] = read_file(template).decode()
    ends = read_json(source / "generation_config.json").get("eos_token_id", config["eos_token_id"])
    details = {"frame": chat_frame(tokenizer_config), "ends": ends if isinstance(ends, list) else [ends]}
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    return details | build_decoder(config, weights, target)


def _carry_over(source: Path, target: Path) -> Config:
    manifest, weights = read_json(source / MANIFEST), CarriedWeights(source)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    details = {"frame": manifest["frame"], "ends": manifest["ends"]}
    return details | build_decoder(weights.config(manifest["positions"]), weights, target)

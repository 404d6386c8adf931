"""The language engine itself, in this process, on the smallest real model."""

import json
from contextlib import closing
from dataclasses import asdict

import numpy as np
import pytest

from beckmann_agent.models.hub import Models
from beckmann_agent.models.protocol import ModelUnavailableError, Prompt
from beckmann_agent.models.running.store import locate
from beckmann_agent.models.worker import generate, network
from beckmann_agent.models.worker.branches import Branches
from beckmann_agent.settings import load_settings
from tests.conftest import CACHE_HOME

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
NOTES = " ".join(f"Bed {letter} of the garden holds beans and needs water at dawn." for letter in "ABCDEF")
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string", "maxLength": 20}, "pet": {"enum": ["cat", "dog"]}},
    "required": ["name", "pet"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    places = {"cache_dir": CACHE_HOME / "beckmann", "state_dir": tmp_path_factory.mktemp("state")}
    stored = locate("language", NAME, places["cache_dir"])
    if not stored.ready():
        with closing(Models(load_settings(model={"backend": "embedded", "name": NAME}, **places))) as models:
            try:
                models.language.complete(Prompt("", "Hello", 1))
            except ModelUnavailableError as error:
                if "hub" not in error.cause:
                    raise
                pytest.skip(str(error))
    return stored.folder


@pytest.fixture(scope="module")
def write(folder):
    generator = generate.Generator(folder, cancelled=lambda: False)

    def write(*arguments, **options):
        pieces = []
        done = generator.handle({"prompt": asdict(Prompt(*arguments, **options)), "window": 512}, pieces.append)
        return "".join(pieces), done

    return write


def test_a_reply_is_held_to_its_schema(write):
    text, done = write("", "Write a poem about the sea.", 60, schema=PERSON)
    assert json.loads(text)["pet"] in ("cat", "dog")
    assert not done["cut_off"]


def test_a_reply_is_held_to_a_choice(write):
    assert json.loads(write("", "Write a poem.", 20, schema={"enum": ["Größe", "重さ"]})[0]) in ("Größe", "重さ")


def test_a_choice_tells_how_far_it_leads(write):
    assert write("", "Is snow white?", 20, schema={"type": "string", "enum": ["yes", "no"]})[1]["lead"] > 0


def test_only_impersonal_instructions_are_kept_for_the_next_process(folder, tmp_path):
    for path in folder.iterdir():
        if path.is_file():
            (tmp_path / path.name).symlink_to(path)

    def tokens_read(*, impersonal):
        request = {"prompt": asdict(Prompt(NOTES, "What grows in bed A?", 1, impersonal=impersonal)), "window": 512}
        return generate.Generator(tmp_path, cancelled=lambda: False).handle(request, lambda _: None)["tokens_read"]

    assert tokens_read(impersonal=False) > 80 and not list(tmp_path.glob("*/*.npy"))
    assert tokens_read(impersonal=True) > 80 > 20 > tokens_read(impersonal=True)


def test_the_standing_part_is_read_once_even_with_other_prompts_between(write):
    first = write(NOTES, "What grows in bed A?", 1)[1]
    write("You are a poet. " * 12, "Name a colour.", 1)
    again = write(NOTES, "When is bed B watered?", 1)[1]
    assert first["tokens_read"] > 80
    assert again["tokens_read"] < 20


def test_drafts_change_no_word(write, monkeypatch):
    prompt = "", f"Repeat this text exactly.\n\n{NOTES}", 30, "Bed A of"
    drafted = write(*prompt)[0]
    monkeypatch.setattr(generate, "_draft", lambda _: [])
    assert write(*prompt)[0] == drafted
    assert "holds beans" in drafted


def test_a_loop_is_stopped(write):
    line = "The beans need water at dawn. "
    done = write("", f"Go on in the same way.\n\n{line * 12}", 200, line * 3)[1]
    assert done["completion_tokens"] < 60


@pytest.mark.parametrize("most", range(1, 6))
def test_no_reply_ends_in_half_a_character(write, most):
    assert "\ufffd" not in write("", "Repeat: 龘靐齉爩鱻麤", most, "龘靐")[0]


def test_the_graph_for_accelerators_computes_the_same(folder, monkeypatch):
    shape, tokens = json.loads((folder / "beckmann.json").read_bytes())["cache"], [504, 3575, 282, 4649, 314]
    usual = network.Network(folder, shape, 64).read(tokens)[0]
    monkeypatch.setattr(network, "FOR_CPU", network.FOR_ACCELERATORS)
    assert np.corrcoef(usual, network.Network(folder, shape, 64).read(tokens)[0])[0, 1] > 0.99


@pytest.mark.parametrize("window", [512, 200])
def test_replies_written_side_by_side_do_not_see_each_other(folder, window):
    words = ["The red fox sleeps", "A tall ship sails north", "Seven bells ring"]
    prompts = [asdict(Prompt(NOTES, f"Repeat this text exactly: {text}", 20, text.split()[0])) for text in words]
    generator = generate.Generator(folder, cancelled=lambda: False)
    replies = generator.handle({"prompts": prompts, "window": window}, pytest.fail)["replies"]
    for text, reply in zip(words, replies, strict=True):
        assert [other for other in words if other.partition(" ")[2] in reply["written"]] == [text]
    assert generator.handle({"prompt": prompts[0], "window": window}, lambda _: None)["tokens_read"] < 25


def test_a_branch_scores_as_if_it_were_alone(folder):
    shape, trunk, branch = json.loads((folder / "beckmann.json").read_bytes())["cache"], [504, 3575], [282, 4649, 314]
    alone, shared = network.Network(folder, shape, 64), network.Network(folder, shape, 64)
    shared.read(trunk)
    branches = Branches(shared, 2)
    branches.read([*((0, token) for token in range(900, 930)), *((1, token) for token in branch[:-1])])
    assert branches.step({0: 930, 1: branch[-1]})[1] == alone.read(trunk + branch)[0].argmax()

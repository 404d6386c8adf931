"""One prompt for a strong model, and what happens to each part of its reply."""

import pytest

from beckmann_agent.models.protocol import Completion
from beckmann_agent.pipeline.analysis.compose import analyse
from beckmann_agent.pipeline.notes.background import Background
from tests.analysis import world
from tests.analysis.world import (
    BRANCHES,
    NODES,
    PROSE,
    QUESTION,
    everything,
    labelled,
    new_questions,
    run,
    section,
    strong,
    with_node,
)
from tests.support.doubles import ScriptedModel


def test_one_call_writes_every_part():
    model = strong()
    analysis = run(model, hot=["Answer briefly."])
    (prompt,) = model.prompts
    assert all(f"`{node.id}`" in prompt.user and node.description in prompt.user for node in NODES[:4])
    assert QUESTION in prompt.user
    assert "Answer briefly." in prompt.user
    assert "Moon" not in prompt.user
    assert (analysis.model, analysis.notices) == ("scripted", [])
    assert analysis.markdown.startswith(f"## Graph-Grounded Answer\n\n{PROSE['verdict']}\n\n**Problem framing**")
    assert "- `Road pricing` — It is the one thing left to try." in analysis.markdown
    assert f"*Outside test, by 2027-01-30:* {PROSE['check']}" in analysis.markdown
    assert PROSE["framing"] in section(analysis, "**Problem framing**")
    answer = section(analysis, "**Answer**")
    assert f"*The graph's position:* {PROSE['account']}" in answer
    assert f"general knowledge:* {PROSE['established']}" in answer
    assert PROSE["unseen"] in section(analysis, "**Confidence and limits**")
    assert new_questions(analysis)[:2] == [line[2:] for line in PROSE["questions"].splitlines()]
    assert analysis.key_insight == f"On the graph's account: {PROSE['insight']}"
    assert analysis.new_level == PROSE["level"]


@pytest.mark.parametrize("label", ["**{}:** ", "**{}**: ", "## {}\n", "{}:\n\n"])
def test_labels_may_be_decorated(label):
    reply = "Sure!\n\n" + "\n\n".join(label.format(name.upper()) + text for name, text in PROSE.items())
    assert run(strong(reply)).markdown == run(strong()).markdown


def test_a_reply_without_labels_is_taken_as_the_answer():
    analysis = run(strong("More capacity attracts new trips (`Induced demand`)."))
    assert "More capacity attracts new trips (`Induced demand`)." in section(analysis, "**Answer**")
    assert analysis.markdown.count("More capacity attracts new trips (`Induced demand`).") == 1


def test_a_forecast_needs_more_than_one_branch():
    model = strong(labelled(branches="- Traffic will double."), f"BRANCHES: {BRANCHES}")
    analysis = run(model, category="forecast")
    assert BRANCHES in analysis.markdown
    assert "will double" not in analysis.markdown


def test_only_the_faulty_part_is_asked_for_again_with_the_reason():
    model = strong(labelled(way="Use `Teleportation` instead of cars."), f"WAY: {PROSE['way']}")
    analysis = run(model)
    assert analysis.markdown == run(strong()).markdown
    retry = model.prompts[1].user
    assert "WAY cites “Teleportation”" in retry
    assert "FRAMING:" not in retry


def test_after_two_failures_the_graphs_words_stand_in_with_a_notice():
    model = strong(labelled(account="It is all down to `Teleportation`."))
    analysis = run(model)
    assert len(model.prompts) == 2
    assert "Teleportation" not in everything(analysis)
    assert "**Answer**\n\n*In the graph's own words" in analysis.markdown
    assert ["failed verification" in notice for notice in analysis.notices] == [True]


def test_a_part_that_was_cut_off_is_not_shown():
    cut = Completion(f"FRAMING: {PROSE['framing']}\nACCOUNT: The graph holds that lanes are a kind", cut_off=True)
    analysis = run(strong(cut, labelled()))
    assert analysis.markdown == run(strong()).markdown


def test_a_prompt_that_the_server_cut_is_flagged_and_sent_again_smaller():
    graph = with_node(0, description="Lanes are added again and again. " * 60)
    model = strong(Completion("Something about roads in general.", prompt_tokens=1100, prompt_cut=True), labelled())
    analysis = run(model, graph=graph)
    first, second = (model.count_tokens(prompt.system + prompt.user) for prompt in model.prompts)
    assert second < 1100 < first
    assert "in general" not in analysis.markdown
    assert PROSE["account"] in analysis.markdown
    assert "read only part" in analysis.notices[0]


@pytest.mark.parametrize("is_strong", [False, True])
@pytest.mark.parametrize("window", [50, 512, 1024, 2048, 4096, 32_000])
def test_prompts_fit_the_window_whatever_the_input(window, is_strong):
    model = ScriptedModel("No.", window=window, strong=is_strong)
    background = Background("Be kind.\n" * 300, [f"Rule {n} is long. " * 9 for n in range(100)], "Hi.\n" * 3000)
    graph = with_node(0, description="Lanes are added again and again. " * 3000)
    analysis = run(model, graph=graph, question="Why, oh why? " * 3000, background=background)
    assert all(model.count_tokens(p.system + p.user + p.opening) + p.max_tokens <= window for p in model.prompts)
    assert model.prompts or (window < 2048 and "window is too small" in analysis.markdown)


def test_verified_parts_reach_the_reader_while_the_model_still_writes():
    shown, shown_by_the_end = [], []

    class Slow(ScriptedModel):
        def complete(self, prompt, on_text=None):
            reply = super().complete(prompt)
            for letter in reply.text:
                on_text(letter)
            shown_by_the_end.append("".join(shown))
            return reply

    model = Slow(labelled(way="Use `Teleportation` instead of cars."), labelled(), strong=True, window=32_000)
    analysis = analyse(world.dossier_of(), model, Background(), world.no_verifier, shown.append)
    assert shown_by_the_end[0].rstrip().endswith(PROSE["shortcut"])
    assert "".join(shown) == analysis.markdown == run(strong()).markdown


def test_the_account_is_checked_in_english_and_then_translated():
    german = "Laut dem Graphen führt `Road_widening` zu `Induced demand`, weil neue Fahrten die Spuren füllen."
    model = strong(labelled(), german)
    analysis = run(model, question="Warum enden die Staus nicht, wenn wir mehr bauen?")
    assert "ACCOUNT alone in English" in model.prompts[0].user
    assert f"*Die Position des Graphen:* {german}" in analysis.markdown


def test_an_account_that_cannot_be_checked_says_so_and_is_not_filed():
    german = "Laut dem Graphen sind Einhörner an jedem Stau schuld."
    analysis = run(strong(labelled(account=german, insight=german)))
    assert german in analysis.markdown and "could not be checked" in analysis.notices[0]
    assert "Einhörner" not in " ".join(world.memory_lines(analysis))

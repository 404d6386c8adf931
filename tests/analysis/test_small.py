"""Small tasks for a small model."""

from string import Template

import pytest

from beckmann_agent.models.protocol import Completion, ModelUnavailableError
from beckmann_agent.outbox.deep_page import verdict_in
from beckmann_agent.pipeline.analysis.case import Note
from beckmann_agent.pipeline.analysis.small_tasks import TASKS
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.storage.templates import table
from tests.analysis.world import NODES, QUESTION, by_method, everything, make_graph, retrieve, run, section
from tests.support.doubles import ScriptedModel

ENDINGS = {
    "cause": "each lane makes driving quicker and draws more cars.",
    "applied": "each lane makes driving quicker and draws more cars.",
    "advice": "charge a toll at peak hours.",
    "account": "new capacity attracts new trips until the road is full.",
    "options": "Toll the bridge at rush hour.\n2. Give one lane to buses.",
    "instead": "Toll the bridge at rush hour.\n2. Give one lane to buses.",
    "question": "do poorer drivers fare under a toll?",
}
NODE_LIST, ANSWER = "**Relevant graph nodes used:**", "**Answer**"
METHOD = by_method(make_graph())


def task_of(prompt):
    tasks = table(TASKS)["tasks"].items()
    fitting = (name for name, task in tasks if task["opening"] == prompt.opening)
    return next(name for name in fitting if Template(dict(tasks)[name]["ask"]).template[:8] in prompt.user[-220:])


def small(**scripts):
    """A model that does each task well, after the replies scripted for it."""

    def reply(prompt):
        if prompt.user.startswith("Translate"):
            return scripts["translate"](prompt.user.partition("\n\n")[2])
        name = task_of(prompt)
        word = name.replace("_", "")
        ending = (
            scripts[name].pop(0) if scripts.get(name) else ENDINGS.get(name, f"{word}a {word}b and {word}c matter.")
        )
        return f"{prompt.opening} {ending}" if isinstance(ending, str) else ending

    return ScriptedModel(reply)


def calls(model, name):
    return [prompt for prompt in model.prompts if task_of(prompt) == name]


def test_a_dead_end_gets_each_step_of_the_method_with_a_dated_test():
    analysis = run(model := small(), retrieval=METHOD, hot=["Answer briefly."])
    assert (
        verdict_in(analysis.markdown)
        == f"This happens because {ENDINGS['cause']} The way out is to {ENDINGS['advice']}"
    )
    assert "The hidden assumption is that assumptiona" in section(analysis, "**Problem framing**")
    assert "- `Road_widening` — The tempting fix was fixa" in section(analysis, NODE_LIST)
    assert "- `Induced demand` — The more reversala" in section(analysis, NODE_LIST)
    for part in ("dominant expectation", "- Toll the bridge", "- Give one lane", "This week,", "by 2027-01-30:* It is"):
        assert part in section(analysis, ANSWER)
    assert "wrong if the real cause" in section(analysis, "**Confidence and limits**")
    assert "Once this works" in section(analysis, "**New questions opened**")
    assert all("Answer briefly." in prompt.system and QUESTION in prompt.user for prompt in model.prompts)
    assert analysis.key_insight == f"This happens because {ENDINGS['cause']}"
    assert analysis.notices == []


def test_a_forecast_branches_and_a_failure_that_is_over_gets_no_date():
    forecast = section(run(small(), retrieval=METHOD, category="forecast"), ANSWER)
    assert all(f"\n- {name}:" in forecast for name in ("Slow drift", "Sharp break", "Against the trend"))
    assert "by 2027-12-19" in forecast
    past = run(small(), retrieval=METHOD, question="Why did Nokia lose?").markdown
    assert "What could have been done" in past and "2027" not in past and "This week" not in past


@pytest.mark.parametrize("category", ["open-science", "paradox", "ai-safety", "epistemological", "none"])
def test_the_graphs_position_is_cited_and_the_mainstreams_is_written_without_sight_of_it(category):
    analysis = run(model := small(), category=category)
    assert verdict_in(analysis.markdown).startswith("If the graph is right,")
    assert "until the road is full (`Induced demand`)." in section(analysis, ANSWER)
    assert "general knowledge:* The leading view" in section(analysis, ANSWER)
    assert ("*What gives way:*" in analysis.markdown) == (category == "paradox")
    (mainstream,), (account,) = calls(model, "mainstream"), calls(model, "account")
    assert not any(node.description in mainstream.system + mainstream.user for node in NODES)
    assert QUESTION not in account.user
    assert analysis.key_insight.startswith("The graph holds that new capacity")


def test_only_the_notes_that_the_prose_draws_on_are_cited():
    notes = [
        Note("The ferry closed in March.", "projects/roads.md", 3),
        Note("Order more toner.", "projects/roads.md", 4),
    ]
    model = small(evidence=["the ferry closed, so its riders drive."])
    analysis = run(model, retrieval=METHOD, notes=notes, background=Background(notes="Asked about my choir."))
    assert "- “The ferry closed in March.” (projects/roads.md, line 3)" in section(analysis, ANSWER)
    assert analysis.notes == notes[:1] and "toner" not in analysis.markdown
    assert "ferry" in model.prompts[0].user and "choir" not in repr(model.prompts)


BAD = [
    "it is the `Unicorn` that blocks the road.",
    "unicorns " * 30,
    "",
    "do unicorns end traffic jams?",
    "the graph says that unicorns graze happily beside the meadow.",
    Completion("This happens because the road is full of unicorns and", cut_off=True),
]


@pytest.mark.parametrize("bad", BAD)
def test_a_bad_verdict_is_asked_for_once_more_and_then_gives_way_to_the_graphs_words(bad):
    model = small(cause=[bad])
    assert run(model, retrieval=METHOD).markdown == run(small(), retrieval=METHOD).markdown
    assert len({prompt.user for prompt in calls(model, "cause")}) == 2
    analysis = run(model := small(cause=[bad, bad]), retrieval=METHOD)
    assert len(model.prompts) == 2
    assert "unicorn" not in everything(analysis).lower()
    assert analysis.model == "none" and "failed verification" in analysis.notices[1]


@pytest.mark.parametrize("task", ["account", "bearing"])
def test_what_the_graph_does_not_say_is_dropped(task):
    said = "suggests that " * (task == "bearing") + "unicorns graze happily beside the meadow."
    analysis = run(small(**{task: [said]}), category="open-science")
    assert "unicorn" not in everything(analysis)
    assert f"“{NODES[0].description}”" in analysis.markdown


def test_an_afterthought_is_cut_but_a_list_is_not():
    point = "every new lane makes the drive into town a little quicker for the people who live further out"
    for tail, kept in ((", leading to more of everything.", "."), (", sprawling suburbs and villages alike.", None)):
        analysis = run(small(cause=[point + tail]), retrieval=METHOD)
        assert verdict_in(analysis.markdown).startswith(f"This happens because {point}{kept or tail} The way out")


def test_a_cut_prompt_is_redone_smaller_and_flagged():
    model = small(cause=[Completion("This happens because the road is fine.", prompt_cut=True)])
    analysis = run(model, retrieval=METHOD, question="Why do the jams grow and grow? " * 60)
    first, second = calls(model, "cause")
    assert len(second.user) < len(first.user)
    assert "is fine" not in analysis.markdown
    assert "read only part" in analysis.notices[0]


def test_a_model_that_fails_midway_keeps_what_it_wrote():
    analysis = run(model := small(advice=[ModelUnavailableError("The server went away.")]), retrieval=METHOD)
    assert len(model.prompts) == 2
    assert (analysis.model, verdict_in(analysis.markdown)) == ("scripted", f"This happens because {ENDINGS['cause']}")
    assert "The server went away" in analysis.notices[0]


def test_a_follow_up_is_told_its_case_and_keeps_the_reasons_for_its_nodes():
    before = {
        "asked_before": QUESTION,
        "answered_before": "Charge a toll.",
        "reasons": ["`Road_widening`: Your habit."],
    }
    analysis = run(model := small(), retrieval=retrieve(make_graph()), question="Toll or bus lane?", **before)
    assert all(part in model.prompts[0].user for part in (QUESTION, "Charge a toll.", "Toll or bus lane?"))
    assert "- `Road_widening` — Your habit." in analysis.markdown
    assert analysis.case == QUESTION


GERMAN = "Warum enden die Staus nicht, wenn wir mehr bauen?"


def in_german(text):
    return f"Das ist der Satz, und er handelt von {text.split()[-2].strip('.,')} und von {text.split()[1].strip('.,')}."


def test_prose_is_verified_in_english_and_then_translated():
    model = small(translate=in_german, step=["call the `Unicorn` about it."])
    analysis = run(model, retrieval=METHOD, question=GERMAN)
    assert model.prompts[0].user.endswith("Write in English.") and "into German" in model.prompts[1].user
    assert verdict_in(analysis.markdown).startswith("Das ist der Satz")
    assert "This " not in analysis.markdown and "nicorn" not in analysis.markdown
    assert analysis.notices == []


@pytest.mark.parametrize("bad", [lambda text: text, lambda text: f"{in_german(text)[:-1]} seit 1918."])
def test_a_translation_that_is_none_or_changes_numbers_gives_way_to_the_original(bad):
    analysis = run(small(translate=bad), retrieval=METHOD, question=GERMAN)
    assert verdict_in(analysis.markdown).startswith("This happens because")
    assert "Einige Sätze sind englisch" in analysis.notices[0]


def test_a_model_that_writes_only_english_says_so():
    model = small()
    model.name = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    assert "nur Englisch" in run(model, retrieval=METHOD, question=GERMAN).notices[0]

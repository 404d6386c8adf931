"""Small tasks for a small model."""

import pytest

from beckmann_agent.models.protocol import Completion, ModelUnavailableError
from beckmann_agent.pipeline.analysis.small import tasks_for
from beckmann_agent.storage.templates import table
from tests.analysis.world import NODES, QUESTION, everything, new_questions, run, section, with_node
from tests.support.doubles import ScriptedModel

ENDINGS = {
    "framing": "the number of trips is fixed.",
    "account": "road widening attracts new trips until the road is full.",
    "shortcut": "add one more lane, which draws more cars.",
    "way": "charge a toll at peak hours.",
    "dissolve": "the number of trips is allowed to vary.",
    "established": "driving grows in step with lane miles.",
    "question": "a toll deters poorer drivers most?",
}
ASKED = {task["ask"]: name for name, task in table("pipeline/analysis/prompts/small_tasks.toml").items()}


def task_of(prompt):
    return next(name for ask, name in ASKED.items() if ask in prompt.user)


def small(**scripts):
    """A model that does each task well, after the replies scripted for it."""

    def reply(prompt):
        name = task_of(prompt)
        ending = scripts[name].pop(0) if scripts.get(name) else ENDINGS[name]
        return f"{prompt.opening} {ending}" if isinstance(ending, str) else ending

    return ScriptedModel(reply)


def calls(model, name):
    return [prompt for prompt in model.prompts if task_of(prompt) == name]


@pytest.mark.parametrize("category", ["open-science", "paradox", "forecast", "strategic", "ai-safety", "none"])
def test_each_task_is_one_short_call_and_the_graph_is_read_once(category):
    model = small()
    analysis = run(model, category=category, hot=["Answer briefly."])
    assert [task_of(prompt) for prompt in model.prompts] == [task.name for task in tasks_for(category)]
    (with_graph,) = {prompt.system for prompt in model.prompts if NODES[0].description in prompt.system}
    assert "Answer briefly." in with_graph
    assert all(QUESTION in prompt.user and prompt.max_sentences for prompt in model.prompts)
    assert (analysis.model, analysis.notices) == ("scripted", [])
    assert ENDINGS["framing"] in section(analysis, "**Problem framing**")
    assert "`Road_widening` attracts new trips" in section(analysis, "**Answer**")
    assert "“Faster trips invite more of them.”" in section(analysis, "**Answer**")
    assert "attracts new trips" in analysis.key_insight
    assert new_questions(analysis)[0].endswith(ENDINGS["question"])


def test_outside_knowledge_is_written_without_sight_of_the_graph():
    model = small()
    run(model)
    (prompt,) = calls(model, "established")
    assert not any(node.description in prompt.system + prompt.user for node in NODES)


BAD_ACCOUNTS = [
    "it is the `Unicorn` that blocks the road.",
    "unicorns " * 30,
    "",
    "do wider roads end traffic jams? No.",
    "wider roads never end our traffic jams.",
    "unicorns graze happily beside the meadow.",
    Completion("According to the graph, the road is full of unicorns and", cut_off=True),
]


@pytest.mark.parametrize("bad", BAD_ACCOUNTS)
def test_a_bad_reply_is_retried_once_with_another_prompt(bad):
    model = small(account=[bad])
    assert run(model).markdown == run(small()).markdown
    first, second = calls(model, "account")
    assert first.user != second.user


@pytest.mark.parametrize("bad", BAD_ACCOUNTS)
def test_two_bad_replies_give_way_to_the_graphs_words(bad):
    model = small(account=[bad, bad])
    analysis = run(model)
    assert len(calls(model, "account")) == 2
    assert "unicorn" not in everything(analysis).lower()
    assert "**Answer**\n\n*In the graph's own words" in analysis.markdown
    assert "the graph's account failed verification" in analysis.notices[0]


def test_a_cut_prompt_is_redone_smaller_and_flagged():
    model = small(account=[Completion("According to the graph, the road is fine.", prompt_cut=True)])
    analysis = run(model, graph=with_node(1, description="Trips grow and grow. " * 50))
    first, second = calls(model, "account")
    assert len(second.system) < len(first.system)
    assert "is fine" not in analysis.markdown
    assert "read only part" in analysis.notices[0]


def test_a_model_that_fails_midway_keeps_what_it_wrote():
    model = small(account=[ModelUnavailableError("The server went away.")])
    analysis = run(model)
    assert len(model.prompts) == 2
    assert analysis.model == "scripted"
    assert ENDINGS["framing"] in analysis.markdown
    assert "The server went away" in analysis.notices[0]


def test_an_account_ends_where_it_leaves_the_graph():
    analysis = run(small(account=[f"{ENDINGS['account']} Unicorns graze happily in meadows. The road is full."]))
    assert analysis.markdown == run(small()).markdown


def test_an_extra_that_only_restates_the_question_is_dropped_quietly():
    model = small(established=["wider roads will significantly end traffic jams."])
    analysis = run(model)
    assert len(calls(model, "established")) == 1
    assert "Outside the graph" not in analysis.markdown
    assert analysis.notices == []


GERMAN = "Warum enden die Staus nicht, wenn wir mehr bauen?"
IN_GERMAN = "zieht `Road_widening` neue Fahrten an, bis die Straße voll ist."


def translating(*translations, **scripts):
    model, left = small(**scripts), list(translations)
    (task,) = model.replies
    model.replies = [lambda prompt: f"{prompt.opening} {left.pop(0)}" if "Translate" in prompt.user else task(prompt)]
    return model


@pytest.mark.parametrize(
    ("question", "language", "translation"),
    [
        (GERMAN, "German", IN_GERMAN),
        ("为什么拓宽道路不能解决堵车？", "Chinese", "道路因Road_widening而吸引新的出行，直到再次拥堵。"),
    ],
)
def test_the_account_is_verified_in_the_graphs_language_and_then_translated(question, language, translation):
    model = translating(translation, account=["unicorns graze happily beside the meadow."])
    analysis = run(model, question=question)
    assert translation.replace("因Road_widening", "因`Road_widening`") in section(analysis, "**Answer**")
    assert (
        "unicorn" not in everything(analysis)
        and "attracts new trips until the road is full.\n" not in analysis.markdown
    )
    framing, *accounts, translate = model.prompts[:4]
    assert framing.user.endswith(f"Write in {language}.") and framing.opening.startswith(("Die Frage", "这个问题"))
    assert all(prompt.user.endswith("Write in English.") for prompt in accounts)
    assert language in translate.user and analysis.notices == []


@pytest.mark.parametrize(
    "bad",
    [
        IN_GERMAN.replace("Road_widening", "Straßenausbau"),
        IN_GERMAN.replace("`Road_widening`", "`Road pricing`"),
        IN_GERMAN.replace("neue", "5000 neue"),
        "`Road_widening` attracts new trips until the road is full of all the cars that it can hold.",
    ],
)
def test_a_translation_that_changes_ids_or_numbers_gives_way_to_the_original(bad):
    assert IN_GERMAN in run(translating(bad, IN_GERMAN), question=GERMAN).markdown
    analysis = run(translating(bad, bad), question=GERMAN)
    assert "According to the graph, `Road_widening` attracts" in analysis.markdown
    assert "no translation" in analysis.notices[0]


def test_a_model_that_writes_only_english_says_so():
    model = small()
    model.name = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    analysis = run(model, question=GERMAN)
    assert all(prompt.opening.isascii() and NODES[0].description in prompt.system for prompt in model.prompts)
    assert "only English" in analysis.notices[0]


def test_every_task_opens_in_the_same_languages():
    assert len({tuple(task["opening"]) for task in table("pipeline/analysis/prompts/small_tasks.toml").values()}) == 1

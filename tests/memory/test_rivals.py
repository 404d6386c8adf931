"""A correction and what it corrects, in each kind of file. The language model is a scripted server."""

import json
from datetime import date

import pytest

from beckmann_agent.meaning.changes import differ, has_other_subject
from beckmann_agent.settings import load_settings
from beckmann_agent.storage.templates import table
from tests.memory.folders import OpenMemory, write
from tests.support.model_server import ModelServer, Reply

OLD, NEW = "My dentist is Dr Halloran", "my dentist is Dr Okafor"
DAILY = "workspace:memory/2026-12-01.md"


def saying(first=True, second=True):
    def reply(request):
        name, replaced = ("first", first)
        if table("meaning/changes.toml")["second"]["system"].strip() in request.prompt:
            name, replaced = ("second", second)
        return json.dumps(table("meaning/changes.toml")[name]["options"][not replaced])

    return reply


@pytest.fixture
def model():
    with ModelServer(saying()) as server:
        yield server


@pytest.fixture
def judged(model):
    memory = OpenMemory(load_settings(model=model.model_settings()))
    yield memory
    memory.close()


def file(memory, name, text):
    root = memory.scope.workspace if name.startswith("workspace:") else memory.scope.root
    write(path := root / name.removeprefix("workspace:"), text)
    return path


def history(memory):
    return [entry.retired for entry in memory.tiers.read(memory.scope.archive / "superseded.md").entries]


def tick(memory, page, choice, now):
    page.write_text(page.read_text().replace(f"[ ] keep {choice}", f"[x] keep {choice}"))
    memory.apply_ticks(now)


@pytest.mark.parametrize(
    "name", ["memory.md", "domains/health.md", "archive/general.md", DAILY, "workspace:USER.md", "workspace:notes/a.md"]
)
def test_it_retires_a_line_in_any_file_and_undo_puts_it_back(name, judged, clock):
    path = file(judged, name, before := f"- Water the plants\n- {OLD}\n- Buy stamps\n")
    kept = judged.remember(f"No, {NEW}", clock())
    assert (kept.superseded, kept.conflict) == ([OLD], None)
    assert OLD not in path.read_text()
    assert "- Water the plants\n- Buy stamps\n" in path.read_text()
    assert [past.text for past in history(judged)] == [OLD]
    judged.undo(clock())
    assert (path.read_text(), history(judged)) == (before, [])


def test_a_daily_line_keeps_its_day_and_project_and_takes_its_distilled_copy_along(judged, clock):
    daily = file(judged, DAILY, f"# 2026-12-01\n\n- 10:32 Decision [project shop]: {OLD}\n")
    copy = file(judged, "workspace:MEMORY.md", copied := f"- Decision [project shop]: {OLD} (memory/2026-12-01.md)\n")
    judged.remember(f"No, {NEW}", clock(), "shop")
    assert OLD not in daily.read_text() + copy.read_text()
    assert [(past.text, past.said, past.project) for past in history(judged)] == [(OLD, date(2026, 12, 1), "shop")]
    judged.undo(clock())
    assert (OLD in daily.read_text(), copy.read_text()) == (True, copied)


def test_what_can_both_be_true_stays_and_nobody_is_asked(judged, model, clock):
    model.script(saying(first=False))
    judged.remember("I speak German", clock())
    kept = judged.remember("No, I speak French", clock())
    assert (kept.superseded, kept.conflict, len(model.requests)) == ([], None, 1)


@pytest.mark.parametrize("reply", [saying(second=False), Reply(status=400)], ids=["in two minds", "failing"])
@pytest.mark.parametrize("name", ["memory.md", DAILY])
def test_an_unsure_model_leaves_it_to_a_tick(name, reply, judged, model, clock):
    model.script(reply)
    path = file(judged, name, f"- {OLD}\n")
    kept = judged.remember(f"No, {NEW}", clock())
    assert (kept.superseded, OLD in path.read_text()) == ([], True)
    tick(judged, kept.conflict, "the new one", clock())
    assert (OLD in path.read_text(), [past.text for past in history(judged)]) == (False, [OLD])


@pytest.mark.parametrize(
    "text",
    [
        f"- {OLD}. Parking is free.\n",
        f"- {OLD} and my lawyer is Ann Weiss\n",
        f"- {OLD}\n  - 555 0101\n",
        f"## Confirmed\n- {OLD}\n",
        "- My dentist in Bonn is Dr Halloran\n- My dentist in Rome is Dr Conti\n",
    ],
)
def test_a_line_that_says_more_or_is_pinned_or_is_one_of_several_is_only_asked_about(text, judged, clock):
    hot = file(judged, "memory.md", text)
    kept = judged.remember(f"No, {NEW}", clock())
    assert (kept.superseded, bool(kept.conflict), text in hot.read_text()) == ([], True, True)


def test_a_projects_line_goes_only_for_a_correction_of_that_project(judged, clock):
    shop = judged.remember("The deadline is early spring", clock(), "shop").file
    other = judged.remember("No, the deadline is late summer", clock(), "barn")
    assert (other.superseded, other.conflict) == ([], None)
    named = judged.remember("No, the shop deadline is late autumn", clock())
    assert (named.superseded, history(judged)[0].project) == (["The deadline is early spring"], "shop")
    assert "spring" not in shop.read_text()


def test_a_correction_that_names_no_project_asks_about_a_projects_line(judged, clock):
    shop = judged.remember(OLD, clock(), "shop").file
    kept = judged.remember(f"No, {NEW}", clock())
    assert OLD in shop.read_text()
    tick(judged, kept.conflict, "the new one", clock())
    assert OLD not in shop.read_text()


def test_a_persona_retires_its_own_pattern_and_nothing_of_the_main_memory(judged, clock):
    judged.remember(OLD, clock())
    persona = OpenMemory(judged.settings, "coach")
    persona.parts.personas.enrol("coach", clock())
    persona.remember(OLD, clock())
    assert persona.remember(f"No, {NEW}", clock()).superseded == [OLD]
    assert ([past.text for past in history(persona)], [entry.text for entry in judged.hot_entries()]) == ([OLD], [OLD])
    persona.close()


def test_flagged_text_reaches_no_model(model, clock):
    memory = OpenMemory(load_settings(model=model.model_settings()), flagged=lambda text: "Halloran" in text)
    memory.remember(OLD, clock())
    assert (bool(memory.remember(f"No, {NEW}", clock()).conflict), model.requests) == (True, [])
    memory.close()


@pytest.mark.parametrize(
    ("old", "new"),
    [(OLD, NEW), ("I work at Norvik Labs", "I work at Halden Freight"), ("My car is in bay 4A", "my car is in bay 4B")],
)
def test_without_models_a_page_asks(old, new, memory, clock):
    memory.remember(old, clock())
    memory.remember("My sister lives in Madrid", clock())
    assert old in memory.remember(f"No, {new}", clock()).conflict.read_text()
    assert memory.remember("No, my brother lives in Porto", clock()).conflict is None


def test_a_page_of_the_first_release_is_still_settled(memory, hot, clock):
    write(hot, "- I use npm\n")
    page = memory.remember("No, I use pnpm", clock()).conflict
    page.write_text(page.read_text().partition("\n<!-- beckmann place")[0])
    tick(memory, page, "the new one", clock())
    assert [entry.text for entry in memory.hot_entries()] == ["I use pnpm"]


def test_tomorrow_on_another_day_is_no_repeat(memory, clock):
    memory.remember("The plumber comes tomorrow", clock())
    assert memory.remember("The plumber comes tomorrow", clock()).repeat
    assert not memory.remember("The plumber comes tomorrow", clock().replace(day=25)).repeat


def test_two_subjects_are_told_by_the_build_of_the_sentences():
    assert has_other_subject("Anna's birthday is 12 May", "Sara's birthday is 21 May")
    assert not has_other_subject("Anna's birthday is 12 May", "Anna's birthday is 21 June")


def test_the_encoders_see_another_value_in_other_words(real_embedder_env):
    memory = OpenMemory(load_settings())
    embedder, verifier = memory.parts.models.embedder(), memory.parts.models.verifier()
    if verifier is None:
        pytest.skip("the verifier could not be downloaded")
    assert differ("I live in Berlin", "I moved to Leipzig", embedder, verifier)
    assert not differ("I live in Berlin", "The rent is 950 euros", embedder, verifier)
    assert not differ("Invoice 1042 is unpaid", "Invoice 1043 is paid", embedder, verifier)
    memory.close()

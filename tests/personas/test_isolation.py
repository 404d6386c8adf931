"""One persona never sees or changes another's, least of all `tech` and `tech-lead`."""

import shutil
from contextlib import suppress
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beckmann_agent.agent import Agent
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.personas import FileSystemAdapter, MemoryTier, Pattern, decay_pattern, promote_pattern
from beckmann_agent.settings import load_settings
from tests.personas.helpers import blocks, contents, state
from tests.support.doubles import FakeClock

WORD = "zanzibar"
OUTSIDERS = ("tech", None)
TEXTS = ["Reads the tests before the change itself", "Tags both ends of every lead", "I use npm", "No, I use pnpm"]


def _pattern(slug, text, now):
    return Pattern("review", slug, text, occurrences=[now] * 3)


def _adapter(agent):
    return FileSystemAdapter(agent.settings.workspace_dir / "personas", agent.settings.workspace_dir / "USER.md")


def _undo(agent, slug, now):
    with suppress(BeckmannError):  # there may be nothing to undo
        agent.undo(persona=slug)


OPERATIONS = {
    "remember": lambda agent, slug, text, now: [agent.remember(text, persona=slug) for _ in range(3)],
    "ask": lambda agent, slug, text, now: agent.ask(f"{text}?", persona=slug, thread="t", escalate=False),
    "weight": lambda agent, slug, text, now: agent.parts.personas.set_weight(slug, len(text) / 50, now),
    "crisis": lambda agent, slug, text, now: agent.parts.personas.begin_crisis(slug, now, timedelta(days=9)),
    "calm": lambda agent, slug, text, now: agent.parts.personas.end_crisis(slug, now),
    "review": lambda agent, slug, text, now: agent.parts.memories.of(agent.parts.scope(slug)).review(now),
    "tidy": lambda agent, slug, text, now: agent.tidy(slug),
    "flush": lambda agent, slug, text, now: agent.parts.proactive.flush(now),
    "undo": lambda agent, slug, text, now: _undo(agent, slug, now),
    "forget": lambda agent, slug, text, now: agent.forget(text, persona=slug),
    "promote": lambda agent, slug, text, now: promote_pattern(_pattern(slug, text, now), _adapter(agent), True, now),
    "decay": lambda agent, slug, text, now: decay_pattern(
        _pattern(slug, text, now), MemoryTier.COLD, text, _adapter(agent), now
    ),
}
STEPS = st.tuples(st.sampled_from(sorted(OPERATIONS)), st.sampled_from(TEXTS), st.sampled_from([0, 1, 8, 20]))


@settings(max_examples=20)
@given(slugs=st.permutations(["tech", "tech-lead"]), steps=st.lists(STEPS, min_size=4, max_size=12))
def test_any_operations_on_one_persona_leave_every_byte_of_the_other(upstream, tmp_path_factory, slugs, steps):
    (own, other), root, clock = slugs, tmp_path_factory.mktemp("world"), FakeClock()
    places = {f"{name}_dir": root / name for name in ("inbox", "outbox", "memory", "workspace", "state")}
    personas = shutil.copytree(upstream, root / "workspace") / "personas"
    with Agent.open(load_settings(**places), clock=clock) as agent:
        before = contents(personas / other), agent.parts.personas.summary(other, clock())
        for name, text, days in steps:
            OPERATIONS[name](agent, own, text, clock.advance(days=days, minutes=1))
            assert (contents(personas / other), agent.parts.personas.summary(other, clock())) == before
            names = [*blocks(personas / own / "memory.md"), *blocks(personas / own / "index.md")]
            assert len(names) == len(set(names))


def holders(*folders):
    files = {path: data for folder in folders for path, data in contents(folder).items()}
    return [path for path, data in files.items() if data and WORD.encode() in data.lower()]


def test_search_and_prompts_hold_the_global_memory_and_one_personas(server, agent, upstream, clock):
    agent.remember("The release train leaves on Mondays")
    state(agent, clock, "tech-lead", f"The release is called {WORD}")
    state(agent, clock, "tech-lead", f"Release notes go to the {WORD} wiki", 1)
    for persona in ("tech-lead", *OUTSIDERS):
        found = " ".join(hit.text for hit in agent.search(f"release {WORD}", persona=persona))
        agent.ask("Where do release notes go?", persona=persona, escalate=False)
        for seen in (found, server.requests[-1].prompt):
            assert "Mondays" in seen
            assert [f"called {WORD}" in seen, f"{WORD} wiki" in seen] == [persona == "tech-lead"] * 2


def test_an_analysis_is_reused_by_its_persona_alone(agent, desk, upstream):
    question = f"What is the hard problem of consciousness in {WORD}?"
    assert agent.ask(question, persona="tech-lead", escalate=True).route == "graph"
    assert agent.ask(question, persona="tech-lead").route == "memory"
    agent.heartbeat()
    assert all(path.is_relative_to(upstream / "personas/tech-lead") for path in holders(upstream, desk.memory))
    for persona in OUTSIDERS:
        assert not any(WORD in hit.text + hit.context for hit in agent.search(question, persona=persona))
        assert agent.ask(question, persona=persona).route != "memory"


def test_threads_and_daily_notes_stay_apart(server, agent, desk, upstream, clock):
    for _ in range(3):
        text = f"We decided to name the cluster {WORD}. My name is {WORD}. How do I restart it?"
        agent.ask(text, persona="tech-lead", thread="plans", escalate=False)
        agent.parts.proactive.flush(clock.advance(days=1))
    agent.parts.proactive.check_in(clock(), errors=[], repairs=[])
    agent.heartbeat()
    found = holders(upstream, desk.memory, desk.outbox / "suggestions")
    assert any(path.parent.name == "memory" for path in found)
    assert all(path.is_relative_to(upstream / "personas/tech-lead") for path in found)
    for persona in (*OUTSIDERS, "tech-lead"):
        agent.ask("What did we decide to name the cluster?", persona=persona, thread="plans", escalate=False)
        assert (WORD in server.requests[-1].prompt.lower()) == (persona == "tech-lead")


def test_candidates_and_their_export_hold_none_of_a_personas_words(beckmann, agent, desk, upstream):
    result = agent.ask(f"Is {WORD} sourdough mouldy?", persona="tech-lead", escalate=True)
    assert result.reason == "no-coverage"
    assert holders(upstream / "personas/tech-lead")
    assert holders(desk.memory, desk.outbox / "extension-candidates", upstream / "personas/tech") == []
    listed = beckmann("candidates", "list", "--persona", "tech", "--json").stdout
    beckmann(
        "candidates", "accept", listed[(at := listed.index("BKM-")) : listed.index("-EXT", at) + 4], "--id", "Mould"
    )
    exported = beckmann("candidates", "export").stdout
    assert "Mould" in exported
    assert WORD not in (listed + exported).lower()


@pytest.mark.parametrize("slug", ["..", "../tech", "tech/../tech-lead", "/tech", "", "alias", "outside", "inner"])
def test_a_slug_that_would_leave_its_folder_is_refused(agent, upstream, tmp_path, clock, slug):
    personas = upstream / "personas"
    for folder in (tmp_path / "elsewhere", personas / "inner"):
        folder.mkdir()
    (personas / "alias").symlink_to("tech")
    (personas / "outside").symlink_to(tmp_path / "elsewhere")
    (personas / "inner/memory.md").symlink_to("../tech/memory.md")
    before = contents(upstream)
    for attempt in (
        lambda: agent.search("lead", persona=slug),
        lambda: agent.remember("I use npm", persona=slug),
        lambda: agent.parts.personas.set_weight(slug, 1, clock()),
        lambda: agent.parts.personas.begin_crisis(slug, clock(), timedelta(days=1)),
    ):
        with pytest.raises(UsageError):
            attempt()
    assert agent.parts.personas.slugs() == ["tech", "tech-lead"]
    assert (contents(upstream), contents(tmp_path / "elsewhere")) == (before, {})


def test_an_unknown_persona_names_the_nearest(agent, upstream):
    for typed, nearest in (("tech-led", "tech-lead"), ("tec", "tech"), ("Tech", "tech")):
        with pytest.raises(UsageError, match=f"nearest is '{nearest}'"):
            agent.ask("How do I list hidden files?", persona=typed)

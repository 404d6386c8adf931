import json
import threading
import unicodedata

import anyio
import pytest
from mcp import Client

from beckmann_agent.language.needle import Needle
from beckmann_agent.mcp.server import build_server
from beckmann_agent.scope import holding as files_holding
from beckmann_agent.storage.locks import is_locked
from tests.memory.folders import bullets, write

WORD = "Zorblax"


def holding(desk, *words):
    """Every file below the home that has one of the words anywhere in its bytes."""
    forms = [word.lower().encode(encoding) for word in words for encoding in ("utf-8", "utf-16-le")]
    files = (path for path in desk.home.rglob("*") if path.is_file())
    return {path for path in files if any(form in path.read_bytes().lower() for form in forms)}


def only_documents(desk, paths):
    return all(path.is_relative_to(desk.inbox) or path.is_relative_to(desk.outbox) for path in paths)


def through_mcp(agent, tool, **arguments):
    async def call():
        async with Client(build_server(agent.parts)) as client:
            assert not (await client.call_tool(tool, arguments)).is_error

    anyio.run(call)


def test_a_word_planted_through_every_way_in_is_gone_from_every_byte(server, desk, beckmann, persona, clock, tmp_path):
    agent = desk.agent()
    scope, flags = agent.parts.scope(persona), ["--persona", persona] if persona else []
    front = f"---\npersona: {persona}\n---\n" if persona else ""
    server.script(lambda request: f"{WORD} is in it." if WORD in request.prompt else "Fine.")

    # Another agent's edits, which a tidy moves and an undo brings back.
    write(scope.hot, f"# Memory\n\n- {WORD} was here before us\n" + bullets(120))
    write(
        scope.notes / "plan.md", f"---\ntitle: {WORD}\n---\n# About {WORD}\n\n- {WORD} pays monthly\n- The rest stays\n"
    )
    agent.tidy(persona)
    agent.undo(persona=persona)
    agent.tidy(persona, force=True)
    # Python, the command and MCP.
    for _ in range(3):
        agent.remember(f"I bill through {WORD}", persona)
    agent.remember(f"No, I bill through Ledgerly, not {WORD}", persona)
    beckmann("memory", "add", f"The {WORD} account renews in May", "--project", "shop", *flags)
    beckmann("ask", "--no-deep", f"We decided to use {WORD} for billing. Who sends the invoices?", *flags)
    through_mcp(agent, "remember", text=f"{WORD} answers within a day", persona=persona)
    through_mcp(agent, "ask", question=f"Can you log in to {WORD} for me?", escalate=False, persona=persona)
    # The inbox: a lesson, a habit, an analysis, a gap, a follow-up and a `wrong`.
    desk.drop("lesson.md", f"{front}Remember that {WORD} needs two signatures")
    for number in range(3):
        desk.drop(f"habit{number}.md", f"{front}How do I reset the {WORD} password?")
    desk.drop("deep/theory.md", f"{front}Can a scientific theory like {WORD} ever be proved true?")
    desk.drop("deep/gap.md", f"{front}Why do {WORD} beetles moult twice?")
    desk.run_once()
    desk.drop("habit0.reply", f"And the {WORD} token?")
    desk.tick("habit1.answer.md", "wrong")
    desk.run_once()
    if persona is None:
        said = {"type": "user", "message": {"role": "user", "content": f"We decided to drop {WORD} in June."}}
        write(tmp_path / "chat.jsonl", json.dumps(said) + "\n")
        assert agent.flush(tmp_path / "chat.jsonl")
        beckmann("onboard", stdin=f"{WORD}\n" * 12)
    clock.advance(days=1)
    agent.heartbeat()
    agent.parts.proactive.check_in(clock(), errors=[f"{WORD} timed out"] if persona is None else [])
    agent.ask(f"We decided that {WORD} stays. What next?", escalate=False, persona=persona, thread="billing")
    assert agent.search(WORD, persona=persona)
    assert {path.suffix.removesuffix("-wal") for path in holding(desk, WORD)} >= {".md", ".json", ".jsonl", ".db"}

    forgotten = agent.forget(WORD, persona)

    assert holding(desk, WORD) == set(forgotten.left) and only_documents(desk, forgotten.left)
    assert "The rest stays" in (scope.notes / "plan.md").read_text()
    assert len([hit for hit in agent.search("note", 200, persona) if hit.text.startswith("note N")]) == 120
    desk.run_once()
    agent.heartbeat()
    assert only_documents(desk, holding(desk, WORD))


def test_forgetting_in_a_persona_leaves_the_other_scopes_whole(agent, persona):
    for slug in (persona, persona, persona, "home"):
        agent.remember("I prefer metric units", slug)
    before = agent.export("json", persona), [change for change in agent.history(50) if change.persona == persona]
    assert not agent.forget("metric units", "home").left
    assert (agent.export("json", persona), [c for c in agent.history(50) if c.persona == persona]) == before
    assert not [hit for hit in agent.search("metric", persona="home") if hit.persona]
    assert "metric units" in agent.undo(before[1][0].id, persona).actions[0]


@pytest.mark.parametrize("flushed", [False, True])
@pytest.mark.parametrize(
    ("said", "forgotten", "words"),
    [
        (text := f"We decided to use {WORD} for billing. The invoices go to Quentin Farrow.", text, [WORD, "Farrow"]),
        (text := f"TODO: pay {WORD} by cheque", text, [WORD]),
        (text := f"We chose {WORD}. Ask Quentin Farrow!", text, [WORD, "Farrow"]),
        (text := f"{WORD} sends the bills {'and so on ' * 300}to us", text, [WORD]),
        (unicodedata.normalize("NFD", "Where does Zoëlle Müller keep the keys?"), "Zoëlle Müller", ["ller"]),
        ("Where does Zoëlle Müller keep the keys?", unicodedata.normalize("NFD", "zoëlle müller"), ["üller"]),
        ("Где спит мой кот Тимофей?", "тимофей", ["имофей"]),
        ("我们决定用张小明的方案。谁来付款？", "张小明", ["张小明"]),
        ("김철수는 어디에 살아요?", "김철수", ["김철수"]),
        (f"우리는 {WORD}를 언제 써요?", WORD, [WORD]),
        (unicodedata.normalize("NFD", f"우리는 {WORD}를 언제 써요?"), WORD, [WORD]),
        (f"Who is in this row:\t{WORD}\t12?", WORD, [WORD]),
        ("Who is Quentin\tFarrow?", "Quentin Farrow", ["Farrow"]),
    ],
    ids=range(13),
)
def test_a_text_is_found_however_it_was_noted(desk, agent, persona, said, forgotten, words, flushed):
    agent.ask(said, escalate=False, persona=persona, thread="t")
    if flushed:
        agent.flush()
    agent.forget(forgotten, persona)
    agent.flush()
    agent.search("anything", persona=persona)
    traces = {path for path in holding(desk, *words) if path.name not in ("AGENTS.md", "ONBOARDING.md")}
    assert only_documents(desk, traces), traces


@pytest.mark.parametrize(
    ("said", "word"),
    [
        ("Какой поезд, который идёт утром, самый быстрый?", "кот"),
        ("Πού είναι η γάτανα;", "γάτα"),
        ("أين المكتبة الكبيرة؟", "مكتب"),
        ("कमला कहाँ रहती है?", "कमल"),
        ("Is the category list complete?", "cat"),
    ],
)
def test_a_word_inside_another_word_stays(agent, persona, scope, said, word):
    agent.ask(said, escalate=False, persona=persona)
    kept = agent.remember(said.rstrip("?;؟"), persona).file
    forgotten = agent.forget(word, persona)
    assert (forgotten.copies, forgotten.records) == ([], [])
    (note,) = agent.flush()
    assert said[:-1] in note.read_text() and said[:-1] in kept.read_text()


STOCK = "Let me know what you think."
SECRET = f"We decided to use {WORD} for billing. {STOCK} Keep it short."


def test_entries_that_share_a_sentence_with_the_text_stay(agent, persona, scope):
    neighbours = f"- The logo is green. {STOCK}\n- {STOCK[:-1]} of the logo\n- {STOCK}\n- Talks: keep it short.\n"
    write(note := scope.notes / "plan.md", f"- {SECRET}\n{neighbours}")
    kept = agent.remember(f"The van is blue. {STOCK}", persona).file
    forgotten = agent.forget(SECRET, persona)
    assert note.read_text() == neighbours and STOCK in kept.read_text()
    assert ([copy.text for copy in forgotten.copies], set(forgotten.left)) == ([SECRET], {note, kept})
    assert "The van is blue" in agent.undo(persona=persona).actions[0]


@pytest.mark.parametrize("flushed", [False, True])
@pytest.mark.parametrize("other", [f"The logo is green. {STOCK}", STOCK])
def test_an_exchange_that_shares_a_sentence_with_the_text_stays(agent, persona, scope, other, flushed):
    agent.ask(other, escalate=False, persona=persona)
    if flushed:
        agent.flush()
    agent.forget(SECRET, persona)
    agent.flush()
    noted = next(scope.daily.glob("*.md")).read_text()
    assert f"Asked: {STOCK}" in noted and ("The logo is green." in noted) == (other != STOCK)


@pytest.mark.parametrize(
    ("written", "forgotten"),
    [
        ("HAUPTSTRASSE 5", "Hauptstraße 5"),
        ("Hauptstraße 5", "HAUPTSTRASSE 5"),
        ("Zor\u00adblax", WORD),
        (WORD, "Zor\u00adblax"),
        ("Zor\u200bblax", WORD),
        ("Ｚｏｒｂｌａｘ １２", f"{WORD} 12"),
        (WORD, "Ｚｏｒｂｌａｘ"),
        ("ﬁnal oﬀer", "final offer"),
        ("Quentin **Farrow** pays", "Quentin Farrow pays"),
        ("Quentin Farrow pays", "Quentin **Farrow** pays"),
        ("Zor**bl**ax", WORD),
        ("ask _Quentin_, `Farrow` or [Ada](ada.md) now", "ask Quentin, Farrow or Ada now"),
        ("张**小**明", "张小明"),
        ("Zo&#235;lle", "Zoëlle"),
        ("C++", "c++"),
        ("C#", "C#"),
    ],
)
def test_a_text_is_found_however_it_is_spelled(agent, persona, scope, written, forgotten):
    rest = "- C is older, and so is the Straße\n"
    write(note := scope.notes / "plan.md", f"# Größe ﬁ\u00ad {written} ß!\n\n- About {written} today\n{rest}")
    assert not agent.forget(forgotten, persona).left
    assert note.read_text() == f"# Größe ﬁ\u00ad (forgotten) ß!\n\n{rest}"


@pytest.mark.parametrize(
    ("text", "other"),
    [("cat", "cat\u00adegory"), ("210", "2**10"), ("userid", "user_id"), ("김철수", "김철순"), ("たか", "たが")],
)
def test_folding_does_not_make_other_words_match(text, other):
    assert not Needle(text)(other)


def test_a_file_of_any_size_is_searched(tmp_path):
    write(path := tmp_path / "long.md", "." * 33 * 1024 * 1024 + f"\n{WORD}\n")
    assert files_holding(Needle(WORD), [path])


def test_forget_does_not_hold_memory_while_it_waits_for_the_workspace(agent, persona, scope):
    """A flush holds the workspace, and needs memory's lock too if its note lies in memory_dir."""
    agent.remember(f"I bill through {WORD}", persona)
    agent.forget(WORD, persona, dry_run=True)
    forgetting = threading.Thread(target=agent.forget, args=(WORD, persona))
    with scope.workspace_lock:
        forgetting.start()
        forgetting.join(0.5)
        blocked = is_locked(scope.memory_dir)
    forgetting.join()
    assert not blocked and not agent.search(WORD, persona=persona)

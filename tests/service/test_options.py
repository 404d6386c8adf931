"""Options as people and their editors write them are applied or refused, and never dropped."""

import pytest

from beckmann_agent.errors import BeckmannError
from beckmann_agent.pipeline.options.reading import parse_piped, parse_question
from tests.support.daemon import DEEP, ROUTINE

OPTIONS = "escalate: no\npersona: tech\nproject: lab"
FENCES = ["----", "--", "—", "–", "—-", "+++", "***", "___", "===", "- - -", "\\---", " ---", "\u200b---", ""]
APPLIED = [
    *(f"{fence}\n{OPTIONS}\n{fence}\nWhy?" for fence in FENCES),
    *(f"{above}\n{OPTIONS}\n{below}\nWhy?" for above, below in (("", "---"), ("---", "—"))),
    f"Why?\n\n{OPTIONS}\n",
    f"Why?\n---\n{OPTIONS}\n---\n",
    f"question: Why?\n{OPTIONS}",
    f"—\ntags:\n  - a\n{OPTIONS}\ncreated: 2026-12-20\n—\nWhy?",
    f"---\ntags: [a]\npersona:\n---\n---\n{OPTIONS}\n---\nWhy?",
    "—\n\nescalate: no\n\npersona: tech\n\nproject: lab\n\n—\n\nWhy?",
    '+++\nescalate = false\npersona = "tech"\nproject = "lab"\n+++\nWhy?',
    "escalate:: no\n[persona:: tech]\n(project:: [[lab]])\nWhy?",
    "**Escalate:** No.\n**Persona**: tech\n- Project: lab\n\nWhy?",
    "---\nescalate:no\npersona：tech\nproject = lab\n---\nWhy?",
    "---\n\tescalate: no\n\tpersona: tech\n\tproject: lab\n---\nWhy?",
    "---\n- escalate: no\n- persona: tech\n- project: lab\n---\nWhy?",
    "---\nescalate: “no”\n“persona”: ‘tech’\nproject: „lab“\n---\nWhy?",
    '---\nescalate:\n  - no\npersona:\n- "[[tech]]"\nproject: [lab]\nthread: []\n---\nWhy?',
    '---\nescalate: false # later\npersona: [[tech]]\nproject: "[[Work/lab#Plan|The lab]]"\n---\nWhy?',
    "---\nescalate: no\npersona: #tech\nproject: [The lab](Work/lab.md)\n---\nWhy?",
    '{"question": "Why?", "escalate": "no", "persona": ["tech"], "project": "[[lab]]"}',
    "{“question”: “Why?”, “escalate”: false, “persona”: “tech”, “project”: “lab”}",
    '```json\n{"Question": "Why?", "escalate": false, "persona": "tech", "project": "lab"}\n```',
]


@pytest.mark.parametrize("text", APPLIED)
def test_options_that_are_plainly_meant_are_applied(text):
    question = parse_question("q", text, deep=True)
    assert (question.text, question.consent, question.persona, question.project) == ("Why?", "no", "tech", "lab")


@pytest.mark.parametrize("title", ["# My question", "My question"])
def test_a_title_may_stand_above_them(title):
    question = parse_question("q", f"{title}\n\n---\n{OPTIONS}\n---\nWhy?")
    assert (question.text.split(), question.consent, question.persona) == ([*title.split(), "Why?"], "no", "tech")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hello.\nI wonder.\npersona: tech\nWhy?", "line 3"),
        ("Hello.\n\nproject: lab\n\nWhy?", "line 3"),
        ("Why?\nescalate: yes", "line 2"),
        ("What about this ticket?\n---\nid: 7\nEscalate: yes\nPersona: ops\n---", "line 5"),
        ("tags: a\nproject: lab\nWhy?", "line 2"),
        ("Why? (persona: tech)", "line 1"),
        ("Why? escalate=no", "line 1"),
        ("Why? --no-deep", "line 1"),
        ("--- escalate: no ---\nWhy?", "line 1"),
        ("escalate: no, persona: tech\nWhy?", "one to a line"),
        ("---\nescalate: no, persona: tech\n---\nWhy?", "own line"),
        ("escalate: never\nWhy?", "neither"),
        ("escalate: no\n\nescalate: yes\nWhy?", "more than once"),
        ("---\nescalate: yes\n---\nWhy?\n\nescalate: no", "more than once"),
        ("escalate: no, I only want a quick answer\nWhy?", "line 1"),
        ("persona: tech, and please keep it short\nWhy?", "line 1"),
        ("persona - tech\nWhy?", "line 1"),
        ("escalate no\nWhy?", "line 1"),
        *(
            (text, "line 1")
            for text in (
                *("escalate: no Why do we fail?", "Escalate: no. Why?", "Why? escalate: no thanks"),
                *("Why? (escalate: no please)", "Why do we fail escalate: no", "Why do we fail escalate: no thanks"),
                *("persona: tech Why do we keep failing?", "Persona: tech Why?", "Why do we fail persona: tech"),
                *("project: lab What is next?", 'Why? {"persona": "tech"}', "Why? **escalate:** no"),
            )
        ),
        *(
            (f"{line}\nWhy?", "line 1")
            for line in (
                *("persona:\ntech", "persona tech", "# persona: tech", "%% persona: tech %%", "<!-- project: lab -->"),
                *("project: my big kitchen remodel plan", "persona: the senior tech lead one"),
            )
        ),
        *((f"{line}\nWhy?", "Did you mean|not known") for line in ("personas: tech", "deep: no", "Projct: apollo")),
        ("    escalate: true\n\nWhat does this do?", "line 1"),
        ("Why?\nescalate: not now", "line 2"),
        ("# Title\nescalate: yes\nWhy?", "line 2"),
        (f"```yaml\n{OPTIONS}\n```\nWhy?", "line 2"),
        ("---\ndeep: no\nescalate: yes\n---\nWhy?", "disagree"),
        ("---\nno-deep: true\nescalate: yes\n---\nWhy?", "disagree"),
        ("---\nescalate: yes\nmeta:\n  escalate: no\n---\nWhy?", "inside `meta`"),
        ("persna: tech\nWhy?", "persona"),
        ("---\nescalation: no\n---\nWhy?", "escalate"),
        ("---\nno-deep: true\n---\nWhy?", "escalate"),
        ("---\npersona: [a, b]\n---\nWhy?", "single name"),
        ("---\npersona: [[a]], [[b]]\n---\nWhy?", "line 2"),
        ("---\noptions:\n  persona: tech\n---\nWhy?", "inside `options`"),
        ('{"question": "Why?", "options": {"escalate": false}}', "inside `options`"),
        ("{'question': 'Why?', 'persona': 'tech'}", "not valid JSON"),
    ],
)
def test_what_may_be_an_option_is_refused_with_its_cause(text, cause):
    with pytest.raises(BeckmannError, match=cause):
        parse_question("q", text)


@pytest.mark.parametrize(
    "text",
    [
        "Question: what is time?",
        "Project: the kitchen that we began last year\nWhat comes first?",
        "What does escalate: no do?",
        "Why?\n`persona: tech`\n> escalate: no",
        f"Is this right?\n```yaml\n{OPTIONS}\n```",
        "Why does this fail:\n\nproject: lab",
        "Why does this fail?\n\nname: ci\nproject: lab\nthread: main",
        "From: Ana\nEscalate: yes\n\nWhat should I answer?",
        "Person: Ana\nThreads: 4\nWhy?",
        '{"a": 1}',
        "Fresh: tomatoes or canned\nWhich?",
        "Explain this.\n\n    persona = load()",
        "# Ticket 4411\nEscalate: yes\nWhy?",
        "```yaml\nescalate: true\n```\nWhat does this config do?",
        "```\nproject: foo\n```\nIs this valid YAML?",
        "Escalation: tier 2\nWhat does it mean?",
        "Escalator: broken\nWho do I call?",
        "Projector: broken\nWho do I call?",
        "Sum this up.\n\nId: 7\nEscalation: none\nOwner: Ana",
        "Review this.\n\nPersona: Busy mum\nGoal: save time",
        'What is wrong in {"a": 1, "persona": "x"}?',
        "Translate to German\n\nfresh: bread",
        '{"question": "q", "answer": "a"}\nIs this valid JSON? And {this}',
        "What does this mean?\n\nThread: main",
        "Is this polite?\n\nRegards\nAna\nProject: Apollo",
        'Is this right?\n{\n  "a": 1,\n  "persona": "x",\n  "escalate": false\n}',
        "Why do run(escalate=False) and https://example.org/?persona=dev fail?",
        "Should I escalate: yes or no?",
        "thread: how do I join one?",
        "One\n\n---\n\nTwo?",
    ],
)
def test_text_that_only_resembles_options_stays_the_question(text):
    question = parse_question("q", text)
    assert (question.text, question.consent, question.persona, question.project) == (text, None, None, None)


@pytest.mark.parametrize(
    "asked",
    ["Why is issue #12 open?", "#1 cause?", "!important: why?", "&c means what?", '"Free will" or not?', "[a] or {b}?"],
)
def test_yaml_takes_nothing_from_a_question(asked):
    assert parse_question("q", f"---\nquestion: {asked}\nproject: lab\n---\n").text == asked
    assert parse_question("q", f"---\nquestion:\n  So:\n  {asked}\n---\n").text == f"So:\n{asked}"


@pytest.mark.parametrize("written", ['"Why #1?"', "'Why #1?'", "“Why #1?”", "|\n  Why #1?", ">-\n  Why\n  #1?"])
def test_a_question_may_be_quoted_as_in_yaml(written):
    assert parse_question("q", f"---\nquestion: {written}\n---\n").text == "Why #1?"


@pytest.mark.parametrize("more", [" #1 reason", "\nmeta:\n  thread: x", "\ndeep: no", "\nescalation: tier 2"])
def test_valid_front_matter_may_say_more(more):
    question = parse_question("q", f"---\nescalate: no{more}\n---\nWhy?")
    assert (question.text, question.consent, question.thread) == ("Why?", "no", None)


def test_piped_text_gives_options_beside_the_flags_and_otherwise_stays_whole():
    question = parse_piped("q", f"---\n{OPTIONS}\n---\nWhy?", {"thread": "t", "persona": None, "escalate": None})
    assert (question.text, question.consent, question.persona, question.thread) == ("Why?", "no", "tech", "t")
    with pytest.raises(BeckmannError, match="disagree"):
        parse_piped("q", "escalate: no\nWhy?", {"escalate": True})
    for text in ("---\nkind: Pod\nIs this valid?", "---\ntitle: A\n---\nIs this good?"):
        assert parse_piped("q", text, {}).text == text


def test_a_reply_gives_its_options_without_the_daemon_too(desk):
    agent = desk.agent()
    answer = agent.reply(agent.ask(DEEP).name, "escalate: no")
    follow_up = agent.reply(answer.name, f"escalate: no\n{DEEP}")
    assert (answer.reason, follow_up.reason, follow_up.question) == ("declined", "declined", DEEP)
    with pytest.raises(BeckmannError, match="options differ"):
        agent.reply(answer.name, "persona: tech\nWhy?")


def test_a_reply_may_have_properties_and_its_options_are_not_dropped(desk):
    desk.drop("a.txt", DEEP)
    for name in "bc":
        desk.drop(f"{name}.txt", ROUTINE)
    desk.run_once()
    desk.drop("a.reply.md", "---\ncreated: 2026-12-20\n---\nno")
    desk.drop("b.reply", f"escalate: no\n{DEEP}")
    desk.drop("c.reply", f"---\npersona: tech\n---\n{DEEP}")
    desk.run_once()
    assert [desk.result(name).reason for name in ("a", "b-2")] == ["declined", "declined"]
    assert "options differ" in desk.read("c.error.md")

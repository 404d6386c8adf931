import pytest
from hypothesis import given
from hypothesis import strategies as st

from beckmann_agent.language.statements import contradicts, repeats, replaces

REPEATS = [
    ("I prefer pnpm.", "User prefers pnpm"),
    ("Remember that I use pnpm", "uses pnpm"),
    ("Likes short answers", "I prefer concise replies."),
    ("Don't use emojis", "Never use emojis!"),
    ("In Go, use tabs", "Use tabs in Go"),
    ("Indent with four spaces", "indent with 4 spaces"),
    ("Uses pnpm instead of npm", "I use pnpm, not npm"),
    ("Ich benutze pnpm.", "Ich verwende pnpm"),
    ("Eu prefiro respostas curtas", "Prefere respostas curtas."),
    ("我喜欢简短的回答。", "我喜欢简短回答"),
]
AT_ODDS = [
    ("Uses npm", "I use pnpm"),
    ("I use npm for packages", "No, I use pnpm for packages"),
    ("Always squash commits", "Never squash commits"),
    ("I like emojis", "I don't like emojis"),
    ("I like emojis", "I hate emojis"),
    ("Prefers tabs over spaces", "Prefers spaces over tabs"),
    ("Uses Mercurial", "I use Fossil, not Mercurial"),
    ("Indent with 2 spaces", "Indent with 4 spaces"),
    ("The staging port is 5432", "The staging port is 5433"),
    ("I live in Berlin", "I live in New York"),
    ("My name is Sam", "My name is Alex"),
    ("My favourite colour is green", "My favourite colour is blue"),
    ("My editor is vim", "My editor is Kate"),
    ("Deploys happen on Tuesdays", "Deploys happen on Thursdays"),
    ("Standup is at 9 am", "Standup is at 9 pm"),
    ("Prefers dark mode", "Prefers light mode"),
    ("Uses Python 3.11", "Uses Python 3.12"),
    ("Ich trinke Kaffee", "Ich trinke keinen Kaffee"),
    ("Ich wohne in Köln", "Ich wohne in Bonn"),
    ("Eu gosto de café", "Eu não gosto de café"),
    ("Eu moro no Porto", "Eu moro no Recife"),
    ("我喜欢咖啡", "我不喜欢咖啡"),
    ("我用npm", "我用pnpm"),
    ("我住在北京", "我住在上海"),
]
BOTH_TRUE = [
    ("I like cats", "I like dogs"),
    ("Uses pnpm", "Uses Docker"),
    ("Use tabs in Go", "Use spaces in Python"),
    ("Use tabs in Go", "Use tabs in Makefiles"),
    ("Use zsh on Linux", "Use zsh on Mac"),
    ("Never use npm", "Never use yarn"),
    ("Never use npm", "I use pnpm"),
    ("Uses pnpm", "Uses pnpm at work"),
    ("I used npm", "I use npm"),
    ("Anna reports to Ben", "Ben reports to Anna"),
    ("Anna lives in Rome", "Ben lives in Oslo"),
    ("Server 1 is in Frankfurt", "Server 2 is in Frankfurt"),
    ("I speak German", "I speak French"),
    ("I know React", "I know Vue"),
    ("Fixed bug 12", "Fixed bug 13"),
    ("User fact number 1", "User fact number 2"),
    ("Entry 1 about the garden", "Entry 2 about the garden"),
    ("Uses C++", "Uses C#"),
    ("Run ls -r", "Run ls -R"),
    ("Takes vitamin A daily", "Takes vitamin daily"),
    ("Alert when x > 5", "Alert when x < 5"),
    ("Deploy to LA", "Deploy to ES"),
    ("Say hello", "Say thanks"),
    ("End emails with thanks", "End emails with please"),
    ("I am the admin", "You are the admin"),
    ("Ich mag Tee", "Ich mag Kuchen"),
    ("我喜欢猫", "我喜欢狗"),
    ("I like 🐈", "I like 🐕"),
]


def verdicts(a, b):
    found = repeats(a, b), contradicts(a, b)
    assert found == (repeats(b, a), contradicts(b, a))
    return found


@pytest.mark.parametrize(("a", "b"), REPEATS)
def test_a_repeat_is_recognised(a, b):
    assert verdicts(a, b) == (True, False)


@pytest.mark.parametrize(("a", "b"), AT_ODDS)
def test_a_negation_or_another_value_contradicts_and_never_repeats(a, b):
    assert verdicts(a, b) == (False, True)


@pytest.mark.parametrize(("a", "b"), BOTH_TRUE)
def test_other_statements_leave_each_other_alone(a, b):
    assert verdicts(a, b) == (False, False)


@given(st.text(max_size=60))
def test_any_text_repeats_itself_and_does_not_contradict_itself(text):
    assert verdicts(text, text) == (True, False)


@pytest.mark.parametrize(
    ("later", "earlier", "expected"),
    [
        ("No, we use SQLite, not Postgres", "We decided to use Postgres because it scales", True),
        ("We moved from Jenkins to Buildkite", "Builds run on Jenkins", True),
        ("On second thought, we'll use Valkey for the cache", "We chose Redis for the cache", True),
        ("Actually I live in Bonn", "Remember that I live in Köln", True),
        ("We also use Valkey for the cache", "We use Redis for the cache", False),
        ("We use Redis for the queue", "We use Redis for the cache", False),
        ("We use SQLite, not Postgres, in tests too", "We use SQLite, not Postgres", False),
    ],
)
def test_a_later_choice_replaces_an_earlier_one(later, earlier, expected):
    assert replaces(later, earlier) == expected


def test_a_reason_is_no_repeat_and_a_lead_in_is():
    assert not repeats("I use pnpm", "I use pnpm because it is fast")
    assert repeats("Use tabs", "That's wrong. From now on, use tabs")

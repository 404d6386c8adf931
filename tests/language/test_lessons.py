import pytest

from beckmann_agent.language.lessons import parse_lesson

REQUESTS = """
I need a recipe for pancakes | I want a summary of the meeting | I would like three names for a cat | I'd like a poem
I really need the address | we need to plan the trip | I'm looking for a good book | I was hoping for a table
I could use a hand with taxes | I'll take the short version | I have a question about rust | I don't understand monads
I don't know how to cook rice | I can't find my keys | I meant the other file | I'm trying to install pnpm
I need the port, not the host | I've been wondering about tides | I forgot my wifi password | for dinner I want pasta
can you translate it | could you make it shorter | is there a faster way | do you know a good dentist | does it scale
make me a sandwich | translate this into French | compare cats and dogs | find recipes for pancakes | calculate 12 * 7
check the port is open | make sure it is valid | discuss the pros and cons | explain relativity, not gravity
a recipe for pancakes | the other one | the second one please | something shorter | in German please | more detail
I use pnpm, can you redo the script | I live in Berlin and I need a dentist | I'm vegan, so give me another recipe
I use pnpm. Could you fix the script | that's not what I asked | it doesn't work | you misunderstood me | it's fine
I'm good | never mind | don't bother | use the graph | I don't need that | let's talk about Rome | thanks anyway
I'm hungry, suggest a dinner | my laptop won't boot, any ideas | I hate it, try again | pancakes would be better
my question is about Rome | don't do that | yes go ahead | I think you should try again | I wanna know about Mars
ich brauche ein Rezept | kannst du das übersetzen | erklär mir das | je voudrais une recette | necesito una receta
мне нужен рецепт | я хочу рецепт блинов | 我想要一个食谱 | 帮我写一封信
"""
CORRECTIONS = """
I use pnpm, not npm | I live in Berlin | I'm vegetarian | I drive a Volvo | I have two kids | I moved to Oslo in May
I don't drink coffee | I never want emojis | I don't want emojis in commits | we're using Postgres now | I like tea
we'll use SQLite for the cache | I use pnpm because I need workspaces | at work I use npm | I prefer short answers
my name is Sam | our tests run on Jenkins | the port is 8080 | the server needs Python 3.11 | it's 8080, not 80
Anna lives in Rome | free will is an illusion | deploys happen on Fridays | pnpm, not npm | she works at Acme
use tabs | always answer in German | never push to main | don't use emojis | you should use pnpm | call me Sam
I use vim, which is faster | this project uses uv | answer in German from now on | I live in Lyon, in the old town
ich benutze pnpm | der Port ist 8080 | j'utilise pnpm | я живу в Берлине | 我用 pnpm | 端口是 8080 | 我主要用 pnpm
"""
OPENINGS = ("Actually ", "Actually, ", "No, ", "That's wrong. ")


def each(texts):
    return [text for line in texts.strip().splitlines() for text in line.split(" | ")]


@pytest.mark.parametrize("text", each(REQUESTS))
def test_a_request_is_answered_however_it_opens(text):
    assert [parse_lesson(opening + text) for opening in OPENINGS] == [None] * len(OPENINGS)


@pytest.mark.parametrize("text", each(CORRECTIONS))
def test_a_fact_a_rule_or_a_contrast_is_learned(text):
    for opening in OPENINGS:
        lesson = parse_lesson(opening + text)
        assert lesson and (lesson.text, lesson.correction) == (text, True)


def test_a_need_is_learned_when_the_user_says_to_remember_it():
    assert parse_lesson("Actually, remember that I need a ramp").text == "I need a ramp"

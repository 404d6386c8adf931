"""Lists, counts, sums, order and lengths of time: the model picks, and code works out."""

import pytest


@pytest.fixture
def swims(notes):
    notes.note("11-02", "Swam 2 km at the lido.")
    notes.note("11-16", "Swam 1.5 km with Pia.", "Bought a kayak for $900.")
    notes.note("12-15", "Swam 3 km.", "Sold the bike for $250.", "The bank rang.")
    return notes


def test_a_day_is_told_without_a_model(swims):
    assert swims.reply("What did I do last Tuesday?") == "- Swam 3 km.\n- Sold the bike for $250.\n- The bank rang."
    assert not swims.model.prompts


def test_a_day_without_notes_is_not_made_up(swims):
    assert swims.ask("What did I do yesterday?").basis == "unknown"


def test_occasions_are_counted(swims):
    swims.picks("occasions", "Swam")
    assert swims.reply("How many times have I swum at the lido or swam elsewhere?").startswith("3 (2 November, 16 Nov")


def test_the_last_time_is_the_latest(swims):
    swims.picks("occasions", "Swam")
    assert swims.reply("When was the last time I swam?") == "15 December"


def test_amounts_are_added(swims):
    swims.picks("amounts", r"[\d.]+ km")
    assert swims.reply("How many km in total have I swum?") == "6.5 km (2 km + 1.5 km + 3 km)"


def test_an_invented_amount_is_not_added_and_currencies_stay_apart(notes):
    notes.note("11-02", "Paid $40 for books.", "Paid £15 for books.", "Paid $5 for books.")
    picked = ("$40", "15 euros", "$5", "$700")
    notes.tasks["amounts"] = {"found": [{"words": words, "note": 1} for words in picked]}
    assert notes.reply("How much have I paid for books in total?") == "$45 + £15 ($40 + £15 + $5)"


def test_a_list_has_each_thing_once_and_nothing_invented(notes):
    notes.note("11-02", "Ben Achterberg owes me money.", "Ben still owes me money.", "Olga owes me money.")
    picked = ("Ben", "Ben Achterberg", "Olga", "Hugo")
    notes.tasks["names"] = {"found": [{"words": words, "note": 1} for words in picked]}
    assert set(notes.reply("List everyone who owes me money.").split(", ")) == {"Ben Achterberg", "Olga"}


def test_order_and_duration_come_from_the_days(swims):
    swims.picks("events", "kayak|bike", "events", "what", stated=None)
    first = swims.reply("Which happened first, selling the bike or buying the kayak?")
    assert first == "First: buying the kayak (16 November). Then: selling the bike (15 December)."
    between = swims.reply("How many days passed between buying the kayak and selling the bike?")
    assert between == "29 days (16 November – 15 December)"


def test_a_small_models_overview_is_the_notes_themselves(notes):
    notes.note("11-02", "Olga is allergic to sesame.", "The bank rang.")
    notes.note("11-16", "Olga lent me a tent.")
    reply = notes.reply("What do my notes say about Olga?")
    assert reply == "- 16 November: Olga lent me a tent.\n- 2 November: Olga is allergic to sesame."


@pytest.mark.parametrize(
    ("paid", "total"),
    [
        (["$20", "$20"], "$40"),
        (["$2 million", "$500,000"], "$2,500,000"),
        (["1 200 euros", "300 euros"], "1,500 euros"),
        (["3万元", "5000元"], "35,000 元"),
    ],
)
def test_amounts_are_added_as_people_write_them(notes, paid, total):
    notes.note("11-02", f"Paid {paid[0]} for the roof, and {paid[1]} for the gutter.")
    notes.tasks["amounts"] = {"found": [{"words": words, "note": 1} for words in [*paid, paid[0]]]}
    assert notes.reply("How much have I paid for the roof and the gutter in total?").startswith(f"{total} (")


def test_an_average_is_worked_out(swims):
    swims.picks("amounts", r"[\d.]+ km")
    assert swims.reply("What is the average of the km that I swam?").startswith("2.17 km (")


def test_things_of_one_name_are_counted_apart_and_exceptions_left_out(notes):
    notes.note("11-02", "I booked room A.", "I booked room B.", "I booked the cellar room.")
    notes.picks("names", "room [AB]|cellar")
    assert notes.reply("How many rooms have I booked, apart from the cellar?") == "2 (room A, room B)"


def test_order_is_told_by_words_where_the_reader_fails(swims):
    swims.tasks["events"] = {"stated": None, "events": [{"what": "nothing", "note": 0}] * 2}
    assert swims.reply("Which was earlier, the bike or the kayak?").startswith("First: the kayak (16 November).")
    assert swims.ask("Which was earlier, the bike or the piano?").basis == "unknown"


def test_a_year_is_no_amount(notes):
    notes.note("11-02", "I studied for 4 years, and graduated in 2020.")
    notes.tasks["amounts"] = {"found": [{"words": words, "note": 1} for words in ("4 years", "2020")]}
    assert notes.reply("How many years in total have I studied?") == "4 years"


def test_the_questions_own_words_are_not_counted(notes):
    notes.note("11-02", "The small tank needs a new filter for the fish.")
    notes.picks("names", "fish")
    assert notes.ask("How many fish are in my tank?").basis == "unknown"


def test_nothing_is_added_up_for_a_place_that_no_note_knows(notes):
    notes.note("11-02", "Spent 4 days in Ghent.", "Spent 3 days in Porto.")
    notes.picks("amounts", r"\d days")
    notes.tasks["events"] = {"stated": None, "events": [{"what": "arrived", "note": 0}] * 2}
    assert notes.reply("How many days in total did I spend in Ghent and Porto?") == "7 days (4 days + 3 days)"
    assert notes.ask("How many days in total did I spend in Tromsø and Tallinn?").basis == "unknown"


def test_how_long_ago_something_began_is_not_how_long_it_lasted(notes):
    notes.note("12-15", "I started fencing 9 days ago.", "I won my first bout 2 days ago.")
    notes.picks("events", "started fencing|first bout", "events", "what", stated="9 days")
    reply = notes.reply("How many days passed between starting fencing and my first bout?")
    assert reply == "7 days (6 December – 13 December)"


def test_two_events_in_the_same_words_keep_their_own_notes(notes):
    notes.note("11-02", "Began Dune at last.")
    notes.note("11-16", "Started reading Emma.")
    notes.tasks["events"] = {"stated": None, "events": [{"what": "started reading", "note": n} for n in (1, 2)]}
    assert notes.reply("Which did I start reading first, Emma or Dune?").startswith("First: Dune (2 November)")


def test_an_occasion_with_only_a_name_needs_its_own_note(notes):
    notes.note("11-02", "Rollo went to the vet.")
    notes.note("11-16", "Rollo rolled in mud on the way to the vet's cousin.")
    notes.tasks["occasions"] = {"found": [{"words": "Rollo", "note": number} for number in (1, 16)]}
    assert notes.reply("How many times has Rollo been to the vet?") == "1 (2 November)"


@pytest.mark.parametrize(
    "question", ["How much did I spend in total on my student loan?", "How much more was the sofa than the bed?"]
)
def test_amounts_that_have_nothing_to_do_with_the_question_are_not_reckoned_with(swims, question):
    swims.picks("amounts", r"\$\d+")
    swims.picks("gap", r"\$\d+", "amounts", "amount")
    swims.copies("nothing of the kind")
    swims.tasks["confirm"] = "wrong"
    assert swims.ask(question).basis == "unknown"


def test_a_list_keeps_to_the_time_that_is_asked_about(notes):
    notes.note("10-02", "Booked travel: the train to Ghent.")
    notes.note("12-15", "Booked the ferry to Oslo.")
    notes.picks("names", "train to Ghent|ferry to Oslo")
    assert notes.reply("List all the travel that I have booked this month.") == "Ferry to Oslo"

"""One fact from the notes: the current one, with its history and its source."""

import pytest

DAY = r"\d+ (?:December|January)"


@pytest.fixture
def deadline(notes):
    notes.note("11-02", "The Orion launch deadline is 18 December.")
    notes.note("11-16", "The Orion launch deadline moved to 8 January.")
    notes.note("12-07", "Orion deadline is now 22 January.")
    notes.copies(DAY)
    return notes


def test_the_newest_statement_wins_even_if_the_model_reads_the_oldest(deadline):
    result = deadline.ask("When is the Orion launch deadline?")
    assert result.answer.startswith("22 January (was 8 January, 18 December)\n\n**From memory**\n- 7 December 2026: ")
    assert result.basis == "notes" and len(result.sources) == 3


def test_the_original_value_is_given_when_it_is_asked_for(deadline):
    deadline.copies("18 December")
    assert deadline.reply("What was the original Orion launch deadline?") == "18 December"


def test_days_are_counted_to_the_date_that_holds_now(deadline):
    deadline.picks("events", "launch deadline(?= is)", "events", "what", stated=None)
    assert deadline.reply("How many days until the Orion launch deadline?") == "In 34 days (22 January)"


def test_another_kind_of_the_same_thing_is_no_history(notes):
    notes.note("11-02", "Roof inspection on 18 December.")
    notes.note("11-16", "Fire inspection on 8 January.")
    notes.tasks["fact"] = lambda prompt: dict(zip(("answer", "note"), notes.matches(DAY, prompt)[0], strict=True))
    assert notes.reply("When is the fire inspection?") == "8 January"


def test_tomorrow_is_the_day_after_the_note(notes):
    notes.note("12-07", "The plumber comes tomorrow.")
    notes.copies("tomorrow")
    assert notes.reply("When did the plumber come?") == "8 December"


@pytest.mark.parametrize("invented", ["0171 555 333", "Rosa Lund", "4 March", "pia@example.org"])
def test_what_no_note_says_is_not_said(notes, invented):
    notes.note("12-07", "Pia has a new phone.")
    notes.tasks["fact"] = {"answer": invented, "note": 1}
    result = notes.ask("What is my colleague Pia's phone number?")
    assert result.answer.startswith("Your notes do not say.\n\nNo source: ") and invented not in result.answer
    assert "Pia has a new phone" in result.answer and (result.basis, result.sources) == ("unknown", [])


def test_a_value_that_is_not_confirmed_is_not_said(notes):
    notes.note("12-07", "Pia's phone number is 0171 555 333.")
    notes.copies(r"\d[\d ]+\d")
    notes.tasks["confirm"] = "wrong"
    assert notes.ask("What is my landlord's phone number?").basis == "unknown"


def test_a_name_leads_to_a_second_note(notes):
    notes.note("11-02", "Lent my chainsaw to Fergus.")
    notes.note("11-16", "Fergus is a crane driver these days.")
    notes.tasks["split"] = {"first": "Who has my chainsaw?", "then": "What does X do for a living?"}
    notes.tasks["fact"] = lambda prompt: {
        "answer": "Fergus" if "Who has" in prompt.user else "a crane driver",
        "note": 1,
    }
    result = notes.ask("What does the person who has my chainsaw do for a living?")
    assert result.answer.startswith("A crane driver\n") and len(result.sources) == 2


def test_projects_stay_apart_and_a_follow_up_keeps_its_project(notes):
    notes.note("projects/barn.md", "The budget is $900 because the bank lends no more.")
    notes.note("projects/shop.md", "The budget is $400 because sales are slow.")
    notes.copies(r"\$\d+")
    assert notes.reply("What is our budget?", project="shop", thread="t") == "$400"
    notes.copies("because [^.]+")
    notes.tasks["complete"] = {"question": "Why is our budget $400?"}
    assert notes.reply("and why?", thread="t") == "Because sales are slow"
    assert not any("bank" in prompt.user for prompt in notes.model.prompts)


def test_wrong_does_not_bring_the_same_answer(notes):
    notes.note("12-07", "I track my time with Kimai.")
    notes.copies("Kimai")
    first = notes.ask("What do I track my time with?")
    assert first.answer.startswith("Kimai\n")
    assert notes.agent.reply(first.name, "wrong").answer.split("\n\n**")[0].count("I have no other answer.") == 1


def test_an_answer_of_ours_is_no_evidence(notes, clock):
    notes.tasks |= {"scope": "public", "text": "The tallest tower in Ghent is 91 metres high."}
    assert notes.ask("How high is the tallest tower in Ghent?").basis == "general"
    notes.agent.parts.proactive.flush(clock())
    notes.agent.heartbeat()
    notes.tasks["scope"] = "private"
    notes.copies("91 metres")
    assert notes.ask("How high is my tower in Ghent?").basis == "unknown"


def test_a_pasted_text_is_compared_with_the_notes(notes):
    notes.note("12-07", "My rate for Brandt is 95 euros.")
    notes.tasks["check"] = {"differences": [{"text": "85 euros", "notes": "95 euros", "note": 1}]}
    reply = notes.reply('Is anything wrong in this mail?\n\n"Dear Ms Brandt, as agreed my rate is 85 euros. Best, Ada"')
    assert reply == "The text says “85 euros”, but your notes say “95 euros”."


def test_yes_or_no_comes_with_the_sentence_that_settles_it(notes):
    notes.note("12-07", "The bank refused the loan.")
    notes.tasks["whether"] = {"quote": "refused the loan", "answer": "no"}
    assert notes.reply("Did I get the loan?") == "No: The bank refused the loan."
    notes.tasks["whether"] = {"quote": "Hugo signed for 5000", "answer": "yes"}
    assert notes.ask("Did I get the loan?").basis == "unknown"


@pytest.mark.parametrize("copied", ["0171 333 555", "171 555 555 333", "...", "not", "yesterday", "$400k"])
def test_a_garbled_copy_is_no_answer(notes, copied):
    notes.note("11-02", "My landlord's number is 0171 555 333, and the rent is $400.")
    notes.tasks["fact"] = {"answer": copied, "note": 1}
    assert notes.reply("What is my landlord's number?") in ("Your notes do not say.", "$400")


def test_a_price_keeps_its_currency(notes):
    notes.note("11-02", "My rent is $400.")
    notes.tasks["fact"] = {"answer": "400 euros", "note": 1}
    assert notes.reply("How much is my rent?") == "$400"


@pytest.mark.parametrize(
    ("old", "new"), [("9:30 am", "9 am"), ("$900", "€900"), ("Visual Studio", "Visual Studio Code")]
)
def test_a_newer_value_wins_though_one_is_part_of_the_other(notes, old, new):
    notes.note("11-02", f"My usual choice is {old}")
    notes.note("11-16", f"My usual choice is {new}")
    notes.copies("(?<=is ).*")
    assert notes.reply("What is my usual choice?").startswith(new)


def test_a_named_project_keeps_the_others_out(notes):
    notes.note("projects/birch.md", "Uses Postgres.")
    notes.note("projects/acme.md", "Uses Redis.")
    (notes.agent.settings.memory_dir / "memory.md").write_text("## From projects/acme.md\n- Staging port is 8443\n")
    notes.note("12-18", "Birch: sent the invoice.", "Acme: fixed the login.")
    notes.copies(r"\d{4}")
    assert notes.ask("Which staging port do I use for birch?").basis == "unknown"
    assert notes.reply("What did I do yesterday for acme?") == "Acme: fixed the login."
    notes.ask("Draft a status email for birch.")
    assert not any(word in each.system + each.user for each in notes.model.prompts for word in ("8443", "login"))


def test_a_pasted_text_is_neither_the_answer_nor_its_history(notes):
    notes.note("12-07", "My rate is 95 euros.")
    notes.copies(r"\d+ euros")
    assert notes.reply("What is my rate?\n\n> Dear Ada, as agreed your rate is 85 euros. Best, Tom") == "95 euros"


def test_a_follow_up_takes_no_value_from_our_last_answer(notes):
    notes.note("12-07", "My car insurer is Tower.")
    notes.tasks |= {"scope": "public", "text": "A policy number looks like 884411."}
    notes.ask("What does a policy number look like in general?", thread="t")
    notes.tasks["complete"] = {"question": "Which is my car insurer, for policy number 884411?"}
    notes.tasks |= {"scope": "private", "fact": {"answer": "Tower, policy number 884411", "note": 1}}
    assert "884411" not in notes.ask("and which is my car insurer?", thread="t").answer


def test_the_last_of_a_kind_is_read_from_the_newest_note(notes):
    notes.note("11-02", "Read the book Middlemarch.")
    notes.note("11-16", "Read the book Beloved.")
    notes.copies("Middlemarch|Beloved")
    assert notes.reply("What was the last book that I read?") == "Beloved"


def test_a_code_of_letters_and_digits_is_an_answer(notes):
    notes.note("11-02", "My booking reference is KX7731.")
    notes.copies("KX7731")
    assert notes.reply("What is my booking reference?") == "KX7731"


def test_a_denial_is_never_a_yes(notes):
    notes.note("11-02", "I don't eat shellfish.")
    notes.tasks["whether"] = {"quote": "I don't eat shellfish", "answer": "yes"}
    assert notes.reply("Do I eat shellfish?") == "No: I don't eat shellfish."


def test_a_weekday_replaces_a_weekday(notes):
    notes.note("11-02", "The weekly call is on Mondays at 11:00.")
    notes.note("11-16", "The weekly call moves to Wednesdays at 14:00.")
    notes.copies(r"\w+days? at [\d:]+")
    assert notes.reply("When is our weekly call?") == "Wednesdays at 14:00 (was Mondays at 11:00)"


def test_to_speak_of_an_event_again_does_not_move_it(notes):
    notes.note("11-02", "I lost my job at Vulco on 30 October.")
    notes.note("12-15", "Since I lost my job at Vulco, this October feels far away.")
    notes.tasks["fact"] = lambda prompt: {
        "answer": "30 October" if "30 October" in prompt.user else "15 December",
        "note": 1,
    }
    assert notes.reply("When did I lose my job at Vulco?") == "30 October"


def test_a_speakers_other_remarks_are_no_history(notes):
    notes.note("11-02", "Rosa: My necklace stands for luck.")
    notes.note("12-15", "Rosa: Thanks! It is a symbol of summer.")
    notes.copies("luck|summer")
    assert notes.reply("What does Rosa's necklace symbolise?") == "luck"
    assert not any("1. (15 December)" in each.user and "\n2. " not in each.user for each in notes.model.prompts)


def test_the_number_of_a_note_is_no_part_of_the_answer(notes):
    notes.note("11-02", "Adopted Max.")
    notes.tasks["fact"] = {"answer": "1. (2 November)", "note": 1}
    assert notes.reply("When did I adopt Max?") == "2 November"


def test_a_sentence_with_several_figures_is_no_newer_count(notes):
    notes.note("11-02", "I have 37 coins in my collection.")
    notes.note("12-15", "Added 1 coin from 1915 to my collection of coins.")
    notes.copies("37|Added 1 coin from 1915")
    assert notes.reply("How many coins do I have in my collection?") == "37"


def test_the_last_sentence_of_a_question_finds_the_place_in_a_long_note(notes):
    filler = " ".join(
        f"Point {word} was discussed at some length by all those who attended." for word in "ABCDEFGHIJKLMNOPQRST"
    )
    notes.note("11-02", f"Minutes of the Harbour Trust annual meeting in Ghent. {filler} The treasurer is Olga Lund.")
    notes.copies("Olga Lund")
    question = "I am rereading the minutes of the Harbour Trust annual meeting in Ghent. Who is the treasurer?"
    assert notes.reply(question) == "Olga Lund"


def test_a_reader_that_copies_on_and_on_is_given_one_note(notes):
    notes.note("11-02", "I have a spare screwdriver.", "The desk is tidy. The lamp works. The drawer sticks.")
    rambling = {"quote": "The desk is tidy. The lamp works. The drawer sticks.", "answer": "unknown"}
    settled = {"quote": "I have a spare screwdriver", "answer": "yes"}
    notes.tasks["whether"] = lambda prompt: rambling if "\n2. " in prompt.user else settled
    assert notes.reply("Do I have a spare screwdriver?").startswith("Yes")


def test_the_day_of_the_week_is_reckoned_not_guessed(notes):
    notes.note("10-26", "Flu jab tomorrow at the pharmacy.")
    notes.tasks["fact"] = {"answer": "Friday", "note": 1}
    assert notes.reply("Which day of the week was my flu jab on?") == "Tuesday, 27 October"


def test_the_best_note_is_read_alone_before_giving_up(notes):
    notes.note("11-02", "My hourly rate is 70 euros.", "The rate of the river has gone up.")
    found, nothing = {"answer": "70 euros", "note": 1}, {"answer": None, "note": 0}
    notes.tasks["fact"] = lambda prompt: nothing if "\n2. " in prompt.user else found
    assert notes.reply("What is my hourly rate?") == "70 euros"


def test_a_name_replaces_a_name_with_a_digit(notes):
    notes.note("11-02", "My password manager is 1Password.")
    notes.note("12-15", "My password manager is Bitwarden, no longer 1Password.")
    notes.copies("Bitwarden|1Password")
    assert notes.reply("Which password manager do I use?") == "Bitwarden (was 1Password)"


def test_a_follow_up_of_only_a_name_asks_the_same_of_it(notes):
    notes.note("11-02", "Rosalind lives in Ghent.", "Ottokar plays chess.", "Ottokar lives in Porto.")
    notes.tasks["fact"] = lambda prompt: {
        "answer": "Porto" if "does Ottokar live?" in prompt.user else "Ghent",
        "note": 0,
    }
    assert notes.reply("Where does Rosalind live?", thread="t") == "Ghent"
    assert notes.reply("What about Ottokar?", thread="t") == "Porto"


@pytest.mark.parametrize(("written", "differs"), [("16 May", True), ("30 May", False)])
def test_a_pasted_text_is_compared_with_the_newest_value(notes, written, differs):
    notes.note("11-02", "The choir concert is on 9 May.")
    notes.note("12-15", "The choir concert is put back to 30 May.")
    notes.tasks["check"] = {
        "differences": [{"text": written, "notes": "9 May, 30 May" if differs else "9 May", "note": 1}]
    }
    reply = notes.reply(f"Is anything wrong in this mail?\n\nDear Pia, the choir concert is on {written}.")
    assert ("“30 May”" in reply and "16 May" in reply) == differs
    assert "9 May" not in reply


def test_of_two_quoted_sentences_the_one_on_the_question_settles_it(notes):
    notes.note("11-02", "Finished the shop's catalogue.", "No customer accounts for now.")
    quote = "Finished the shop's catalogue. No customer accounts for now"
    notes.tasks["whether"] = {"quote": quote, "answer": "yes"}
    assert notes.reply("Does the shop have customer accounts?").startswith("No: No customer")

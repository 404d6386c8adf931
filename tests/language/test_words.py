from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beckmann_agent.language.dates import Period, period
from beckmann_agent.language.words import all_terms, identifiers, is_english, terms
from beckmann_agent.search.ranking import fuse


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Painting the fences", "painted fence"),
        ("went", "goes"),
        ("Mel’s café", "MEL cafe"),
        ("Straße", "STRASSE"),
        ("ｐｎｐｍ", "pnpm"),
        ("user_id", "userId"),
        ("базы данных", "база данные"),
        ("data\u00adbase", "database"),
    ],
)
def test_spellings_of_one_thing_have_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(("one", "other"), [("C++", "C#"), ("C++", "C"), ("1.12", "11.2"), ("काम", "कम"), ("が", "か")])
def test_different_things_have_different_terms(one, other):
    assert terms(one)[-1] != terms(other)[-1]


def test_stop_words_are_those_of_the_texts_language():
    assert terms("Who is the man who won the war?") == ["man", "win", "war"]
    assert terms("MIT licence") == ["mit", "licenc"]
    assert terms("Wo war die Datenbank?") == ["datenbank"]
    assert terms("我的数据库是什么") == ["数据", "据库"]


def test_identifiers_are_kept_whole_and_in_parts():
    assert terms("parseHTTPHeader") == ["pars", "http", "header", "parsehttphead"]
    assert len(identifiers("see max_retries, BKM-20261225-001 and src/app.py in v1.2")) == 4
    assert identifiers("A well-known plan, e.g. from 2023.") == []


@given(st.text())
def test_any_text_gives_terms_that_survive_being_joined_by_spaces(text):
    assert " ".join(all_terms(text)).split() == all_terms(text)


@pytest.mark.parametrize("text", ["Where is the backup?", "backup schedule", "I met Zoë at the café in the old town"])
def test_english(text):
    assert is_english(text)


@pytest.mark.parametrize("text", ["Wo ist das Backup?", "备份在哪里", "Onde fica o backup?", "где backup", "Größe"])
def test_not_english(text):
    assert not is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        *("2023-05-08", "2023/5/8", "20230508", "8.5.2023", "2023-05-08T10:00", "2023年5月8日"),
        *("1:56 pm on 8 May, 2023", "May 8th, 2023", "the 8th of May 2023", "8. Mai 2023", "8 de maio de 2023"),
    ],
)
def test_a_day_in_any_common_form(text):
    day = date(2023, 5, 8).toordinal()
    assert period(f"notes of {text}.") == Period(day, day)


@pytest.mark.parametrize("text", ["in February 2024", "2024-02", "2024年2月", "février 2024", "31 Feb 2024"])
def test_a_month(text):
    assert period(text) == Period(date(2024, 2, 1).toordinal(), date(2024, 2, 29).toordinal())


@pytest.mark.parametrize("text", ["port 2024", "03/04/2026", "2024-13-45", "dismay 2024", "you may"])
def test_no_date(text):
    assert period(text) is None


def test_fusion_favours_agreement_and_obeys_weights():
    assert list(fuse([[1, 2], [3, 2]], [1, 1], 60)) == [2, 1, 3]
    assert list(fuse([[1], [3]], [1, 2], 60)) == [3, 1]

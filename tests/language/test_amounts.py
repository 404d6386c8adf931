from decimal import Decimal

import pytest

from beckmann_agent.language.amounts import amounts, as_noted, numbers
from beckmann_agent.language.names import names


@pytest.mark.parametrize(
    ("text", "value", "measure"),
    [
        ("It was £1,400.", "1400", "£"),
        ("Das macht 1.234,50 Euro", "1234.50", "€"),
        ("about $2.5k", "2500", "$"),
        ("0.125 kg", "0.125", "kg"),
        ("INV-041 came to $80", "80", "$"),
    ],
)
def test_amounts_as_people_write_them(text, value, measure):
    assert [(each.value, each.measure) for each in amounts(text)] == [(Decimal(value), measure)]


def test_a_copied_amount_gets_the_unit_of_its_note():
    assert as_noted("40 euros", "Paid $40 for 3 books").written() == "$40"
    assert as_noted("41 euros", "Paid $40 for 3 books") is None


def test_numbers_in_words_count_but_for_one():
    assert numbers("three weeks and 12 days, the blue one") == {3, 12}


def test_names_are_told_from_other_capitals():
    assert names("The van went to Vulco on Monday. Okafor paid in March.") == ["Vulco", "Okafor"]
    assert names("Ich habe die Miete an Lund gezahlt.", "German") == ["Lund"]

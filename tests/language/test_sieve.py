import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beckmann_agent.language.sieve import Sieve
from beckmann_agent.proactive.context import decisions
from beckmann_agent.screening.phrases import PHRASES

WORDINGS = [r"\b(?:we|i)(?: have)? (?:chose|picked up) ?\w*!|ab?c d+", r"x(?: y z| w q|k)* Straße (?=a)\w\sb", r"\d+"]


@settings(max_examples=150)
@given(st.one_of([st.from_regex(wording) for wording in WORDINGS]), st.sampled_from([str, str.upper]))
def test_it_finds_exactly_what_the_patterns_find(text, cased):
    found = [at for at, wording in enumerate(WORDINGS) if re.search(wording, cased(text), re.IGNORECASE)]
    assert [*Sieve(WORDINGS, re.IGNORECASE).matching(cased(text))] == found


@pytest.mark.slow
@pytest.mark.parametrize("wording", [*decisions.WORDINGS, *(each for own in PHRASES.values() for each in own)])
def test_it_loses_no_match_of_the_products_own_wordings(wording):
    sieve = Sieve([wording])

    @settings(max_examples=15)
    @given(st.from_regex(wording))
    def check(text):
        assert sieve.occurs_in(text)

    check()

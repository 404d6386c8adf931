import pytest

from beckmann_agent.memory.markdown.parser import parse
from beckmann_agent.memory.markdown.placement import Arrival, place, remove

MARKERS = [
    *("-\xa0", "*\u202f", "+\u2003", "-\u3000", "-\u200b", "- \xa0", "\xa0\xa0- ", "\u3000- ", "\u200b- "),
    *("•", "• ", "\t•\t", "    • ", "◦ ", "‣ ", "■ ", "➢ ", "\uf0b7\t", "·\xa0\xa0 ", "o\t", "・", "– ", "—\xa0", "− "),
    *("2.\xa0", "12)\u2009", "(3) ", "b) ", "iv.\t", "1、", "（2）", "③"),
]


def texts(text):
    return [part.text for part in parse(text).parts]


@pytest.mark.parametrize("marker", MARKERS)
@pytest.mark.parametrize("above", ["- I use pnpm", "1. I use pnpm", "I use pnpm", "•\xa0I use pnpm"])
def test_a_pasted_bullet_is_an_entry_of_its_own(marker, above):
    document = parse(f"{above}\n{marker}Staging is on port 5433\n- I like tea\n")
    assert [part.text for part in document.parts] == ["I use pnpm", "Staging is on port 5433", "I like tea"]
    assert remove(document, [document.parts[1]]) == [above, "- I like tea"]
    assert [part.text for part in place(parse("Never:\n- guess\n"), [Arrival(document.parts[1])]).entries] == [
        "Never:\n- guess",
        "Staging is on port 5433",
    ]


@pytest.mark.parametrize("line", ["-5 degrees", "–5 degrees", "J. Smith", "o meu carro", "§ 5 applies", "3.14 is pi"])
def test_a_wrapped_line_is_no_bullet(line):
    assert texts(f"- It says\n{line}\n") == [f"It says\n{line}"]


@pytest.mark.parametrize("text", ["- Steps\n  • one\n  –\xa0two\n", "- Output\n  ```\n      • one\n  ```\n"])
def test_nested_bullets_and_code_stay_with_their_entry(text):
    assert len(texts(text)) == 1


def test_a_tick_starts_an_entry_and_stays_in_it():
    assert texts("✓ Tabs\n✗ Spaces\n") == ["✓ Tabs", "✗ Spaces"]

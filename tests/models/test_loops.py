import pytest

from beckmann_agent.models.replies import loop_start

PARAGRAPH = " ".join(f"Step {word} follows from the one before it." for word in "abcdefghijkl") + "\n\n"


def stopped(text):
    """What is kept when the text is checked as it grows, a few characters at a time."""
    for end in range(0, len(text), 7):
        if (start := loop_start(text[:end])) is not None:
            return text[:start]
    return None


@pytest.mark.parametrize(
    "unit",
    [
        "It is what it is. ",
        "very ",
        "这是一个重复的句子。",
        "そうです、",
        "Это так. ",
        "- the same item\n",
        PARAGRAPH,
        "| a | b |\n",
        "\n",
    ],
)
def test_an_exact_repeat_is_kept_once(unit):
    assert stopped("Here:\t" + unit * 1500) == "Here:\t" + unit


def test_the_cut_is_not_inside_a_word():
    assert stopped("Hello. " + "Say hello. " * 99) == "Hello. Say hello."


@pytest.mark.parametrize("line", ["{}. Check the cable.\n", "{}) Kabel prüfen\n", "{}、检查电缆\n", "{}. Try again. "])
def test_a_numbered_list_of_one_item_is_a_loop(line):
    kept = stopped("Do this:\n" + "".join(map(line.format, range(1, 60))))
    assert kept.strip() == "Do this:\n" + line.format(1).strip()


@pytest.mark.parametrize(
    "text",
    [
        "Title\n" + "-" * 200 + "\n" + "=" * 200,
        "| a " * 12 + "|\n" + "|:-------" * 12 + "|\n" + ("| yes " * 12 + "|\n") * 8,
        "".join(f"| {day} March | closed | no deliveries |\n" for day in range(1, 32)),
        ", ".join(map(str, range(500))),
        "".join(f"{number}.\n" for number in range(200)),
        "".join(f"{number}. Read chapter {number}.\n" for number in range(1, 80)),
        "```python\n" + "turtle.forward(100)\nturtle.left(90)\n" * 8 + "```",
        "[" + "[0, 0, 0, 0, 0, 0, 0, 0],\n" * 16 + "]",
        "".join(f"Verse {verse}\nAnd we all sing along to the very same song,\n" * 2 for verse in "abcdef"),
        PARAGRAPH * 2,
        "No, no, no, no, no!",
    ],
)
def test_honest_repetition_is_no_loop(text):
    assert stopped(text) is None

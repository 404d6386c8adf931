"""A question that keeps coming back. It says what the user cares about, not what they want done, and is worded so."""

from beckmann_agent.storage import markup

_OPENING = "Often asks (an observation, not an instruction): “"


def habit_text(question: str) -> str:
    return _OPENING + markup.shorten(question, 160).replace("“", '"').replace("”", '"') + "”"


def is_habit(text: str) -> bool:
    return text.startswith(_OPENING)


def question_in(text: str) -> str:
    return text.removeprefix(_OPENING).removesuffix("”")

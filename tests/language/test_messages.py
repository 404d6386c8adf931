import pytest

from beckmann_agent.language.messages import own_words, statements


@pytest.mark.parametrize(
    ("message", "stated"),
    [
        ("I moved to Leipzig. Where is a good gym?", "I moved to Leipzig."),
        ("I moved to Leipzig, where is a good gym?", "I moved to Leipzig."),
        ("Where is a good gym? I live in Leipzig now.", "I live in Leipzig now."),
        ("Tom's number is 0171 555. Draft a text to him.", "Tom's number is 0171 555."),
        ("Mira lives in Porto. What time is it there?", "Mira lives in Porto."),
        ("Switched from Toggl to Kimai. How do I export?", "Switched from Toggl to Kimai."),
        ("This contract ends in May. What should I do?", "This contract ends in May."),
        ("We chose Postgres.\n\nIs this a good idea?", "We chose Postgres."),
        ("Hi there,\nmy rate is 95 now. Is that low?", "Hi there, my rate is 95 now."),
        ('My book is called "Salt Roads". Is that catchy?', 'My book is called "Salt Roads".'),
        ("If it rains, I stay in. My flat is small. Any ideas?", "My flat is small."),
        ("Ich bin nach Leipzig gezogen. Wo kann ich schwimmen?", "Ich bin nach Leipzig gezogen."),
        ("Vivo en Leipzig. ¿Dónde nado?", "Vivo en Leipzig."),
        ("Anna hates olives. What should I cook?", "Anna hates olives."),
        ("Now that I live in Leipzig, where can I swim?", "Now that I live in Leipzig."),
        ("What is due this week? I am back from Oslo.", "I am back from Oslo."),
        ("Quick update: I now bank with Triodos.", "Quick update: I now bank with Triodos."),
        ("Me mudé a Leipzig. ¿Dónde puedo nadar?", "Me mudé a Leipzig."),
        ("J’ai déménagé à Lyon. Où nager ?", "J’ai déménagé à Lyon."),
        ("Mudei para o Porto. Onde posso nadar?", "Mudei para o Porto."),
        ("我搬到莱比锡了，哪里可以游泳？", "我搬到莱比锡了。"),
        ("大阪に引っ越しました。ジムはどこですか", "大阪に引っ越しました。"),
        ("My rate is 95. Is anything wrong in this mail?\n\nHi Tom, the rate is 85.", "My rate is 95."),
        ("My rate is 95.\n\n> The rate is 85.\n\nIs this mail right?", "My rate is 95."),
    ],
)
def test_a_statement_beside_a_question_is_the_writers(message, stated):
    assert statements(message) == [stated]


@pytest.mark.parametrize(
    "message",
    [
        "Is my rate 85?",
        "what is my rate",
        "In March, what did I pay?",
        "My rate is 85?",
        "Tell me what the rate is",
        "Check the rate is 85",
        "Write a mail saying that the rate is 85.",
        "List invoices from March",
        "I want to know if my rate is 85.",
        "Suppose that I move to Paris. My rent is 2000. What is left?",
        "wo wohne ich",
        "Fix the typos in my essay.",
        "Implement Conway's Game of Life.",
        "Is it raining in Oslo, or not?",
        "Schreib eine Mail an Tom.",
        "请写一封邮件",
    ],
)
def test_a_request_states_nothing(message):
    assert statements(message) == []


@pytest.mark.parametrize(
    "message",
    [
        "Is anything wrong in this mail? Hi Tom, the rate is 85. I decided to charge 85.",
        "Is anything wrong here?\n\nHi Tom,\n\nthe rate is 85.\n\nBest, Ada",
        "Dear Ada,\n\nThe rate is 85.\n\nBest, Tom\n\nWhat should I answer?",
        "The rate is 85.\n\nIs anything wrong in this text?",
        "From: tom@example.org\nSubject: Rate\n\nThe rate is 85.",
        "Summarise: The rate is 85. We agreed on it.",
        "Tom wrote: Thanks. The rate is 85.",
        "Here is the mail I got.\nThe rate is 85.\nWhat now?",
        "Can you make it friendlier: the rate is 85 and that is final.",
        'Is "Thanks. The rate is 85 from now on." polite?',
        "Any typos?\n```\nThe rate is 85.\n```",
        "Does this look right? The rate is 85 an hour.",
        "Please review:\n\nThe rate is 85.\nThanks",
        "I got this from Tom:\n\nThe rate is 85.\n\nIs he right?",
        "Stimmt diese Mail? Der Satz ist 85 Euro.",
        "这封邮件有问题吗？我的费率是85。",
    ],
)
def test_a_pasted_text_is_not_the_writers(message):
    assert "85" not in own_words(message)
    assert "85" not in " ".join(statements(message))


def test_the_question_after_a_pasted_text_stays():
    assert own_words("Tom wrote:\n\nThe rate is 85.\n\nWhat now?") == "Tom wrote:\n\nWhat now?"

import pytest

from beckmann_agent.language.tongues import UNNAMED, answer_tongue

QUESTIONS = {
    "English": [
        "Who is José Álvarez?",
        "Is São Paulo bigger than Rio de Janeiro?",
        "Why does `df.groupby('año').sum()` fail?",
        'How do I say "wo ist der Bahnhof" politely?',
        "What does 你好 mean?",
        "Who is 田中さん?",
        "Summarize 三体",
        "Is crème brûlée gluten free?",
        "git rebase vs merge",
        "2+2?",
        "Hello?",
        "Menu ideas",
        "",
        "Did Anna reply in German?",
        "Don't answer in French. Where do I live?",
        "Wo wohne ich? Answer in English.",
        "Wo wohne ich? Bitte auf Englisch antworten!",
        "¿Dónde vivo? Responde en inglés, por favor",
        "Où est-ce que j'habite ? Réponds-moi en anglais.",
        "我住在哪里？请用英语回答。",
        "私はどこに住んでいますか？英語で答えてください。",
    ],
    "German": [
        "Wo wohne ich?",
        "WO IST MEIN PASS?",
        "Warum schlägt git rebase fehl?",
        "Where do I live? In German, please.",
    ],
    "Spanish": ["¿Dónde vivo?", "como se llama mi gato", "¿Llamó John Smith?"],
    "French": ["Qui est Anna ?", "Quel port utilise le serveur de staging ?"],
    "Portuguese": ["Onde eu moro?", "Qual é a capital do Peru?"],
    "Chinese": ["预算多少", "Anna是谁？", "为什么 git rebase 失败？", "我的貓叫什麼名字？"],
    "Japanese": ["歯医者の予約はいつ？", "Annaは誰？", "Python の for 文の書き方は？"],
    "Russian": ["Где я живу?"],
    UNNAMED: ["სად ვცხოვრობ?"],
}


@pytest.mark.parametrize(
    ("tongue", "question"), [(tongue, each) for tongue, some in QUESTIONS.items() for each in some]
)
def test_the_language_to_answer_in(tongue, question):
    assert answer_tongue(question) == tongue


def test_a_standing_wish_yields_only_to_one_in_the_question():
    notes = ["Speaks French and Spanish", "Always answer in German #pinned"]
    assert answer_tongue("Where do I live?", notes) == "German"
    assert answer_tongue("Where do I live? Reply in Spanish.", notes) == "Spanish"
    assert answer_tongue("Where do I live?", notes[:1]) == "English"

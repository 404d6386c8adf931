import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beckmann_agent.language.sentences import ends, is_question, sentences
from beckmann_agent.language.words import key, overlap


@pytest.mark.parametrize(
    "parts",
    [
        ["One.", "Two!", "Three?", "Four"],
        ["i use pnpm.", "npm is slow.", "why?", "no idea"],
        ["Dr. Lee (e.g. in 218 B.C. Rome) saw `St. Elmo. Fire`.", "It cost 3.5 million.", "Why?"],
        ["Dr. Who met J. A. Doe, e.g. Here, at 3.5 pm.", "Then he left."],
        ["We took plan B.", "It failed."],
        ["Buy milk, eggs etc. and bread, jam etc.", "Pay by Sept. 3 at No. 5."],
        ["No.", "I use pnpm."],
        ['"Why?" he asked... twice.', '**It is "so."**', "Run git add . first."],
        ["Die Frist ist am 3. Januar.", "Der 1. FC spielt z.B. am 2. Tag.", "Abgabe 4. März."],
        ["I am 30.", "I live in Oslo."],
        ["1. Mix it.", "Then: 2. Bake it."],
        ["A lone ` hides nothing.", "Pourquoi ?", "Parce que."],
        ["Это А. Пушкин.", "Он поэт."],
    ],
)
def test_sentences_end_where_a_reader_ends_them(parts):
    assert sentences(" ".join(parts)) == parts


def test_wide_stops_and_line_breaks_need_no_space():
    assert sentences("他说：“你好。”再见！\n- milk\r\n\n- eggs") == ["他说：“你好。”", "再见！", "- milk", "- eggs"]


@pytest.mark.parametrize(
    ("text", "over"),
    [
        ("It is 3.", []),
        ("It is 3. ", []),
        ("One.\n", [4]),
        ("By J. An", []),
        ("1. First.\n2. Second", [9]),
        ("好。", [2]),
    ],
)
def test_a_growing_text_has_an_end_only_once_that_is_certain(text, over):
    assert list(ends(text)) == over


@given(st.text(alphabet='aB1 .?!。`"\n', max_size=40) | st.text())
def test_splitting_loses_only_space(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


def test_a_question_is_known_by_its_mark():
    assert all(map(is_question, ["Why?", '**"Why?"** ', "Really?!", "为什么？", "لماذا؟"]))
    assert not is_question("Why? Because.")


def test_a_key_ignores_spelling_but_no_letter():
    assert key("Zoë_Müller, C++!") == key(unicodedata.normalize("NFD", "ZOË  MÜLLER c++")) == "zoë müller c++"
    different = ["C", "C#", "schon", "schön", "दिन", "दीन", "👍", "👎"]
    assert len(set(map(key, different))) == len(different)


def test_overlap_is_the_share_of_words_in_both():
    assert (overlap({"a", "b"}, {"b", "c", "d"}), overlap({"a"}, set()), overlap(set(), set())) == (0.25, 0, 1)

import html
import random

import pytest

from beckmann_agent.storage.shared.file import append_text
from beckmann_agent.storage.text import UndecodableError, decode, read_text

CHINESE = "# 记忆\n\n- 写周报时，先给结论再讲理由。\n- 部署用 pnpm，不要用 npm\n"
TRADITIONAL = "# 記憶\n\n- 寫週報的時候，我們應該先給結論再講理由，這樣對讀者來說會比較容易理解。\n"
TRADITIONAL += "- 這個專案的資料庫每天都要備份。\n"
RUSSIAN = "# Память\n\n- Всегда отвечай кратко и по делу, без лишних слов\n"
TOO_SHORT = pytest.mark.xfail(reason="too little for chardet to go by", strict=True)
ENGLISH = "- The staging database listens on port 5433\n" * 30


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ("Café?", "Größe", "Qu'est-ce que c'est, à Noël ?", "20 °C", "5 € – “ok”")),
        *((text, "cp1252") for text in ("¿Qué es ésto?", "A informação é útil", "It’s naïve…", "ÄÖ ist grün", "10 m²")),
        *(
            (text, "cp1252")
            for text in ("Così è più facile", "As opções e razões", "Það er nýtt í dag", "Søk på møtet")
        ),
        *((text, "cp1252") for text in ("Voilà, è così", "naïve", "- naïve approach\n", "Però è così\n", "Où?")),
        *((text, "gbk") for text in (CHINESE, TRADITIONAL, "你好", "什么是意识？", "- use 中文 here\n", "用pnpm安装")),
        *((text, order) for text in (CHINESE, RUSSIAN, "Hi?") for order in ("utf-16-le", "utf-16-be")),
        *(pytest.param(text, "utf-16-le", marks=TOO_SHORT) for text in ("什么是意识？", "Привет", "一\n")),
        *((text, "cp1252") for text in ("é", "Mis on tõde?\n")),
        (CHINESE + "😀", "gb18030"),
        (CHINESE, "utf-16"),
        (CHINESE, "utf-8-sig"),
        ("", "utf-8"),
        *((RUSSIAN, form) for form in ("cp1251", "utf-32", "utf-32-be")),
        (TRADITIONAL, "big5"),
        (CHINESE + ENGLISH, "gbk"),
        ("- 回答は短く、結論から書いてください\n", "shift_jis"),
        *((text, "cp949") for text in ("- 답변은 항상 짧게 하고 결론부터 말해 주세요\n", "의식이란 무엇인가?\n")),
        *((text, "cp1250") for text in ("- Mieszkam w Łodzi i pracuję zdalnie\n", "Czym jest świadomość?\n")),
        ("- Odpovídej stručně a přímo, čeština má přednost\n", "cp1250"),
        ("- Mindig először a következtetést írd le, rövid és egyszerű legyen\n", "cp1250"),
        ("- Yanıtları kısa tut ve önce sonucu yaz\n", "cp1254"),
        *((text, "cp1252") for text in ("Hvað er meðvitund?\n", ENGLISH + "- It costs €20\n")),
        *((text, "utf-8") for text in ("a +AB- b", "\x1b[31mred\x1b[0m, as the terminal showed the failing test")),
        *((text, "utf-8") for text in ('<meta charset="gbk"> é', "~{<:Ky2;S~}", "a\x0cb")),
    ],
)
def test_text_is_read_and_written_back_as_the_same_bytes(text, encoding):
    data = text.encode(encoding)
    decoded = decode(data)
    assert decoded.text == text
    assert decoded.encode(decoded.text) == data


@pytest.mark.parametrize(
    "data",
    [
        b"{\\rtf1\\ansi What is consciousness?}",
        b"\xef\xbb\xbfabc\xff",
        CHINESE.encode() + "- café\n".encode("cp1252"),
        "- café naïve\n".encode() + b"- caf\xe9\n",
        CHINESE.encode()[:-12] + b"\xe4\xb8",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01",
        bytes(64),
    ],
)
def test_rich_text_binary_and_damage_are_refused_rather_than_misread(data):
    with pytest.raises(UndecodableError):
        decode(data)


def test_random_bytes_are_refused():
    source = random.Random(1)
    for _ in range(200):
        with pytest.raises(UndecodableError):
            decode(source.randbytes(1000))


def test_a_late_character_in_a_large_file_is_read():
    assert decode((ENGLISH * 500 + "é").encode()).text.endswith("5433\né")


@pytest.mark.parametrize(
    ("text", "encoding"), [("- I like the café\n", "cp1252"), (CHINESE, "gbk"), (RUSSIAN, "cp1251")]
)
@pytest.mark.parametrize("added", ["- My colleague is Tõnu\n", "- Ask Søren, who is naïve\n", "- 茶\n", ENGLISH])
def test_an_append_keeps_the_bytes_and_reads_back(tmp_path, text, encoding, added):
    (path := tmp_path / "memory.md").write_bytes(text.encode(encoding))
    append_text(path, "- first")
    append_text(path, added)
    assert path.read_bytes().startswith(text.encode(encoding))
    assert html.unescape(read_text(path)) == f"{text}- first\n{added}"


@pytest.mark.parametrize("old", ["I like the café", "It’s short", "I live in Málaga", "It costs £30"])
@pytest.mark.parametrize("name", ["Tõnu", "Søren", "Citroën", "Łukasz"])
def test_a_fact_is_added_to_a_code_page_once_and_undone(memory, hot, clock, old, name):
    hot.write_bytes(original := f"# Memory\n\n- {old}\n".encode("cp1252"))
    memory.remember(f"My colleague is {name}", now=clock())
    memory.reconcile(clock())
    assert [entry.text for entry in memory.hot_entries()] == [old, f"My colleague is {name}"]
    memory.undo(clock())
    assert hot.read_bytes() == original

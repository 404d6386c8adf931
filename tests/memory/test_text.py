import random

import pytest

from beckmann_agent.storage.text import UndecodableError, decode

CHINESE = "# 记忆\n\n- 写周报时，先给结论再讲理由。\n- 部署用 pnpm，不要用 npm\n"
TRADITIONAL = "# 記憶\n\n- 寫週報的時候，我們應該先給結論再講理由，這樣對讀者來說會比較容易理解。\n"
TRADITIONAL += "- 這個專案的資料庫每天都要備份。\n"
RUSSIAN = "# Память\n\n- Всегда отвечай кратко и по делу, без лишних слов\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ("Café?", "é", "Größe", "Qu'est-ce que c'est, à Noël ?", "20 °C", "5 € – “ok”")),
        *((text, "cp1252") for text in ("¿Qué es ésto?", "A informação é útil", "It’s naïve…", "ÄÖ ist grün", "10 m²")),
        *(
            (text, "cp1252")
            for text in ("Così è più facile", "As opções e razões", "Það er nýtt í dag", "Søk på møtet")
        ),
        *((text, "gbk") for text in (CHINESE, TRADITIONAL, "你好", "什么是意识？", "- use 中文 here\n", "用pnpm安装")),
        *((text, order) for text in (CHINESE, RUSSIAN, "Hi?", "一\n") for order in ("utf-16-le", "utf-16-be")),
        ("什么是意识？", "utf-16-le"),
        ("Привет", "utf-16-le"),
        (CHINESE + "😀", "gb18030"),
        (CHINESE, "utf-16"),
        (CHINESE, "utf-8-sig"),
        ("", "utf-8"),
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
        RUSSIAN.encode("cp1251"),
        RUSSIAN.encode("koi8-r"),
        "- 回答は短く、結論から書いてください\n".encode("shift_jis"),
        "- 回答は短く、結論から書いてください\n".encode("euc_jp"),
        "- 답변은 항상 짧게 하고 결론부터 말해 주세요\n".encode("euc_kr"),
        TRADITIONAL.encode("big5"),
        "- Zażółć gęślą jaźń, proszę pisać krótko i właściwie\n".encode("cp1250"),
        "- Odpovídej stručně a přímo, čeština má přednost\n".encode("cp1250"),
        "- Mindig először a következtetést írd le, rövid és egyszerű legyen\n".encode("cp1250"),
        "- Uvijek piši kratko, rečenice neka budu čitljive\n".encode("cp1250"),
        "- Răspunde scurt şi foloseşte propoziţii simple\n".encode("cp1250"),
        "- Yanıtları kısa tut ve önce sonucu yaz\n".encode("cp1254"),
        CHINESE.encode() + "- café\n".encode("cp1252"),
        "- café naïve\n".encode() + b"- caf\xe9\n",
        CHINESE.encode()[:-12] + b"\xe4\xb8",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01",
        bytes(64),
    ],
)
def test_other_encodings_and_damage_are_refused_rather_than_misread(data):
    with pytest.raises(UndecodableError):
        decode(data)


def test_random_bytes_are_refused():
    source = random.Random(1)
    for _ in range(200):
        with pytest.raises(UndecodableError):
            decode(source.randbytes(200))

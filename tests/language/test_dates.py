import unicodedata
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beckmann_agent.language.dates import anchored, dates, mentions, period, spoken

SATURDAY = date(2026, 12, 19)


@pytest.mark.parametrize(
    ("span", "day", "kind"),
    [
        ("2027-01-04", "2027-01-04", "full"),
        ("12/30/2026", "2026-12-30", "full"),
        ("8 мая 2027", "2027-05-08", "full"),
        (unicodedata.normalize("NFD", "3. März 2027"), "2027-03-03", "full"),
        ("20261225", "2026-12-25", "stamp"),
        ("24th of December", "2026-12-24", "yearless"),
        ("Jan 4", "2027-01-04", "yearless"),
        ("29 February", "2028-02-29", "yearless"),
        ("1月4日", "2027-01-04", "yearless"),
        ("tomorrow", "2026-12-20", "relative"),
        ("in 2 weeks", "2027-01-02", "relative"),
        ("Saturday", "2026-12-26", "relative"),
    ],
)
def test_a_date_has_its_span_and_its_day(span, day, kind):
    text = f"Zoe\u0308… ﬁles it {span}, at noon"
    assert [(text[each.start : each.end], str(each.day), each.kind) for each in dates(text, SATURDAY)] == [
        (span, day, kind)
    ]


def test_without_the_day_of_writing_only_dates_with_a_year_are_read():
    text = "Friday, 3 May, June 2020 or 2021-01-02"
    assert [text[each.start : each.end] for each in dates(text)] == ["June 2020", "2021-01-02"]
    assert len(dates(text, SATURDAY)) == 3  # "Friday, 3 May" is one


@pytest.mark.parametrize("text", ["we may", "3/4", "open 24/7", "Python 3.11.", "31 February", "see Marco 3 times"])
def test_what_has_another_reading_is_no_date(text):
    assert dates(text, SATURDAY) == []


@given(st.text(alphabet="0123 -./年月may\u0308…", max_size=30))
def test_spans_lie_in_the_text_and_apart(text):
    edges = [edge for each in dates(text, SATURDAY) for edge in (each.start, each.end)]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])


THURSDAY = date(2026, 12, 17)


def days(found):
    """As 12-14..12-20, with the year only if it is not 2026."""
    ends = dict.fromkeys(str(date.fromordinal(day)).removeprefix("2026-") for day in (found.first, found.last))
    return "..".join(ends)


def cases(table):
    return [(text, expected) for expected, texts in table.items() for text in texts.split(" | ")]


ASKED = {
    "12-16": "What did I do yesterday? | Was habe ich gestern gemacht? | ¿Qué hice ayer por la mañana?"
    " | Qu’ai-je fait hier ? | O que fiz ontem? | 我昨天做了什么？ | 昨日は何をしましたか | who called last night",
    "12-15": "What did I do last Tuesday? | What did I eat on Tuesday? | the day before yesterday | 2 days ago"
    " | Was war letzten Dienstag? | Was habe ich am Dienstag gemacht? | ¿Qué hice el martes pasado? | anteayer"
    " | Qu'ai-je fait mardi dernier ? | O que fiz na terça-feira? | O que fiz na terça passada? | 前天 | 两天前"
    " | 周二我做了什么 | 火曜日に何をしましたか | おととい | 一昨日 | What happened on the 15th? | avant-hier",
    "12-10": "What did I do last Thursday? | Thursday last week | letzte Woche Donnerstag | 上周四 | 先週の木曜日"
    " | el jueves de la semana pasada | jeudi de la semaine dernière | quinta-feira da semana passada",
    "12-17": "What did I do this morning? | Was war heute Morgen? | ¿Qué hice esta mañana? | aujourd’hui | 今天",
    "12-18": "What is on tomorrow? | What do I have on Friday? | Was steht morgen an? | ¿Qué tengo mañana? | demain"
    " | amanhã | 明天 | 明日の予定 | Was ist am Freitag? | 金曜日の予定は | this Friday, what is due?",
    "12-22": "next Tuesday | nächsten Dienstag | el próximo martes | mardi prochain | 下周二 | 来週の火曜日",
    "12-07..12-13": "last week | letzte Woche | la semana pasada | la semaine dernière | na semana passada | 上周"
    " | 上个星期 | 先週 | last week's notes",
    "12-12..12-13": "last weekend | What did I do at the weekend? | What did I do this past weekend? | 上周末"
    " | letztes Wochenende | el fin de semana pasado | le week-end dernier | no fim de semana passado | 先週末",
    "11-23..11-29": "three weeks ago | vor drei Wochen | hace tres semanas | il y a trois semaines | há três semanas"
    " | 三周前 | 三个星期前 | 3週間前 | ３週間前",
    "11-01..11-30": "last month | letzten Monat | el mes pasado | le mois dernier | no mês passado | 上个月 | 先月"
    " | 十一月",
    "03-01..03-31": "What did I buy in March? | what did i buy in march | Was habe ich im März gekauft? | last March"
    " | ¿Qué compré en marzo? | en mars | em março | 三月我买了什么 | 3月に何を買いましたか | in March 2026",
    "05-01..05-31": "Where was I in May? | where was i in may? | What did I spend in May on food?",
    "01-01..01-31": "What did I do in January?",
    "2027-01-01..2027-01-31": "What is due in January? | Where will I be in January? | next month | 来月 | 下个月",
    "2025-03-01..2025-03-31": "in March last year | März letzten Jahres | marzo del año pasado | 去年三月 | 去年の3月",
    "2025-01-01..2025-12-31": "last year | What did I earn in 2025? | l'année dernière | 去年 | 2025年",
    "05-03": "What did I do on 3 May? | May 3rd | Was war am 3. Mai? | el 3 de mayo | 5月3日 | 五月三号",
    "12-10..12-17": "in the last 7 days | over the past week | in den letzten sieben Tagen | 最近七天 | 過去7日間",
    "11-01..12-17": "since November | seit November | desde noviembre | depuis novembre | 11月以来",
    "03-01..05-31": "between March and May | from March to May | von März bis Mai | entre marzo y mayo | 3月到5月",
    "2024-05-03..2024-06-09": "from 3 May to 9 June 2024",
    "12-11..12-14": "What did I do from Friday to Monday?",
    "12-16..12-17": "Who called today or yesterday?",
    "10-01..11-30": "What was paid in October and November?",
    "11-30": "What did I do two weeks ago on Monday?",
    "12-08": "What did I do the Tuesday before last?",
    "11-30..12-06": "the week before last | vorletzte Woche | 上上周 | 先々週",
    "0001-01-01..02-28": "Where did I live before March?",
}


@pytest.mark.parametrize(("question", "expected"), cases(ASKED))
def test_a_question_selects_its_days(question, expected):
    assert days(period(question, THURSDAY)) == expected


NOTED = {
    "12-18": "The engineer comes tomorrow at 3pm | Morgen kommt der Klempner | Call Anna on Friday"
    " | Moved the review to Friday | Anna said that it is on Friday | Deadline: 18 December | Friday, 18 December",
    "12-11": "Met Anna on Friday | Am Freitag war ich in Bonn | El viernes fui al médico | J'ai vu Léa vendredi",
    "12-01": "The invoice is dated 1 December | Paid on Dec 1",
    "2027-01-08": "The client confirmed 8 January | Frist ist der 8. Januar | 截止日期是1月8日",
    "05-03": "We married on 3 May",
    "2027-08-03": "I will start on 3 August",
    "12-31": "Dentist in two weeks | in a fortnight | dans deux semaines | daqui a duas semanas | 两周后 | 2週間後",
    "11-26": "I started three weeks ago",
}


@pytest.mark.parametrize(("note", "expected"), cases(NOTED))
def test_a_note_is_read_from_the_day_of_writing(note, expected):
    assert [days(each.period) for each in mentions(note, THURSDAY)] == [expected]


NO_DATES = (
    "May I ask what we use? | We march on | The sun sat low | Option 3 may fail | Those who opted in may leave"
    " | This may be wrong | They march 20 miles | A gift for April | Call Jan 3 times | every Friday | on Fridays"
    " | Black Friday deals | my last day at work | the last week of term | How many hours are in a day?"
    " | We finished it in three days | three times in a week | see today.py and tomorrow.io | call today()"
    " | in the last years | on September 17, 1787"
    " | in 2000 words"
    " | on the 3rd floor | the last Friday of the month | Wer wohnt hier? | Guten Morgen | jeden Morgen | jeden Freitag"
    " | Corro por la mañana | los viernes | Je nage le vendredi | une sonde sur Mars | a segunda vez"
    " | na segunda página"
    " | 每周一次 | 每周五 | 目前天气很好 | 三个月 | 明月 | 五月天 | 毎週金曜日 | 3ヶ月かかる | in a tag | Who is Marco?"
)


@pytest.mark.parametrize("text", NO_DATES.split(" | "))
def test_other_words_are_no_dates(text):
    assert (period(text, THURSDAY), mentions(text, THURSDAY)) == (None, [])


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("He comes tomorrow at 3pm", "He comes tomorrow (18 December 2026) at 3pm"),
        ("Yesterday's call was last month's", "Yesterday's (16 December 2026) call was last month's (November 2026)"),
        ("Umzug nächste Woche", "Umzug nächste Woche (21. Dezember 2026 – 27. Dezember 2026)"),
        ("他明天来", "他明天 (2026年12月18日)来"),
        ("The demo is on Monday", "The demo is on Monday (21 December 2026)"),
        ("Booked the dentist on Monday", "Booked the dentist on Monday"),
        ("Due tomorrow, 18 December", "Due tomorrow, 18 December"),
    ],
)
def test_a_relative_date_is_anchored_once_and_only_if_it_is_sure(note, expected):
    assert anchored(note, THURSDAY) == anchored(expected, THURSDAY) == expected


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("English", "1 March 2027"),
        ("German", "1. März 2027"),
        ("es", "1 de marzo de 2027"),
        ("French", "1er mars 2027"),
        ("Portuguese", "1 de março de 2027"),
        ("Chinese", "2027年3月1日"),
        ("Japanese", "2027年3月1日"),
        ("Finnish", "2027-03-01"),
    ],
)
def test_a_spoken_date_reads_back(language, expected):
    assert spoken(date(2027, 3, 1), language) == expected
    for today in (THURSDAY, date(2020, 1, 1)):
        assert [each.day for each in mentions(spoken(date(2027, 3, 1), language, today), today)] == [date(2027, 3, 1)]


WORDS = "last next since before between and to in 0 31 999 2026 years weeks days ago may friday weekend 月 年 前 十 @ ."


@given(st.lists(st.sampled_from(WORDS.split()), max_size=6), st.dates(date(1990, 1, 1), date(2100, 1, 1)))
def test_any_mix_of_the_words_gives_real_days(words, today):
    text = " ".join(words)
    found = period(text, today)
    assert found is None or date.fromordinal(found.first) <= date.fromordinal(found.last)
    assert anchored(text, today).startswith(text[:1])

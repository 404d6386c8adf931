"""An item of HEARTBEAT.md comes up on the days that it names, or the user is told that its time was not read."""

from datetime import date, timedelta

import pytest

from beckmann_agent.proactive import schedules

MONDAY = date(2027, 1, 4)


def due(text, count, missing=()):
    read, days, last = schedules.read(text, MONDAY, is_task=True), [], None
    assert not read.unread
    for day in (MONDAY + timedelta(days=n) for n in range(500) if n not in missing):
        if len(days) < count and read.schedule and read.schedule.is_due(day, last, MONDAY):
            days.append(f"{day:%m-%d}" if day.year == 2027 else str(day))
            last = day
    return " ".join(days)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Every weekday: x", "01-04 01-05 01-06 01-07 01-08 01-11"),
        ("Mon-Fri at 9:00: x", "01-04 01-05 01-06 01-07 01-08 01-11"),
        ("Weekends: x", "01-09 01-10 01-16"),
        ("Every Monday and Thursday: x", "01-04 01-07 01-11"),
        ("**Every Tue, Thu & Sat:** x", "01-05 01-07 01-09 01-12"),
        ("Water the plants on Tuesdays and Fridays", "01-05 01-08 01-12"),
        ("Every other Friday evening: x", "01-08 01-22 02-05"),
        ("Every two weeks on Wednesday: x", "01-06 01-20"),
        ("Every other day: x", "01-04 01-06"),
        ("Every 6 hours: x", "01-04 01-05"),
        ("Quarterly: x", "01-04 04-04 07-04"),
        ("Monthly on the 31st: x", "01-31 02-28 03-31"),
        ("1st and 15th of every month: x", "01-15 02-01 02-15"),
        ("Last day of the month: x", "01-31 02-28"),
        ("Last Friday of the month: x", "01-29 02-26"),
        ("Monthly on the first Monday: x", "01-04 02-01 03-01"),
        ("Every year on 3 May: x", "05-03 2028-05-03"),
        ("Every year on the 3rd of May: x", "05-03 2028-05-03"),
        ("Every 5 days from 2027-01-10: x", "01-10 01-15"),
        ("Daily: run for 30 minutes", "01-04 01-05"),
        ("Every Friday: plan for the week", "01-08"),
        ("Every Friday: plan for 2027-06-01", "01-08"),
        ("Pay the rent 🔁 every month ➕ 2026-12-01 📅 2027-02-03", "02-03 03-03"),
        ("Jeden Montag und Donnerstag: x", "01-04 01-07"),
        ("Alle zwei Wochen: x", "01-04 01-18"),
        ("Todos los miércoles: x", "01-06 01-13"),
        ("Tous les jours : x", "01-04 01-05"),
        ("Toda sexta-feira: x", "01-08 01-15"),
    ],
)
def test_a_rhythm_gives_its_days(text, days):
    assert due(text, len(days.split())) == days


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Every Friday until 2027-01-20: x", "01-08 01-15"),
        ("Dec 1: x", "12-01"),
        ("End of March: x", "03-31"),
        ("2027–03–01: x", "03-01"),
        ("Tomorrow: x", "01-05"),
        ("Call Ana on Friday after lunch", "01-08"),
        ("In 2 weeks: x", "01-18"),
        ("March 2027: x", "03-01"),
        ("Friday, 15 January 2027 at 10am: x", "01-15"),
        ("25/01/2027 - x", "01-25"),
        ("Renew [due:: 2027-02-01]", "02-01"),
        *((text, "") for text in ("Read the weekly report", "Bug 12: fix", "Check every file", "Try Python 3.11.4")),
        ("Read yesterday's log", ""),
    ],
)
def test_some_come_up_only_so_often(text, days):
    assert due(text, 9) == days


def test_a_day_that_was_missed_is_made_up_for():
    assert (due("6 January: x", 9, missing=(2, 3)), due("Every Friday: x", 2, missing=(4,))) == ("01-08", "01-09 01-15")


@pytest.mark.parametrize(
    "text",
    [
        *(f"{when}: x" for when in ("01/12/2026", "1/12", "1.12.26", "2027-02-30", "31 Februar", "Q3", "20270301")),
        *(f"{when}: x" for when in ("Twice a week", "Biweekly", "Every second Friday", "Every Firday", "每周一")),
        *(
            f"{when}: x"
            for when in (
                "Every day except Sunday",
                "Every Friday from 01/02/2027",
                "3 May and 9 June",
                "Friday, 14 January",
            )
        ),
        *(
            "Renew by 01/12/2026",
            "Renew on 30 February",
            "Run three times a week",
            "Dust every few days",
            "Pay every 1st",
            "Renew passport 3 days before 2027-03-01",
            "A week after 3 May: x",
            "Water plants every Monday for 3 weeks",
            "Every Monday: water plants for the next two weeks",
            "Water plants every Monday in March",
            "Every Monday in March: x",
            "Evry Monday: x",
            "Call Ana eveyr Friday",
            "1 Marhc 2027: x",
        ),
    ],
)
def test_what_looks_like_a_time_and_is_not_read_is_named(text):
    assert schedules.read(text, MONDAY, is_task=True).unread


def test_the_user_is_told_once_and_in_each_report(agent, live, workspace, settings, clock):
    (workspace / "HEARTBEAT.md").write_text(
        "- [ ] 01/12/2026: the domain\n1. [ ] 2025-03-01: the lease\n- [✓] Daily: done\n- [-] Daily: dropped\n"
        "• [*] Tomorrow: the bank\n\nEvery Monday: the bins\n\n## Every Monday\n\n☐ the plants\n"
    )
    live(3)
    notices = {
        path.name.removesuffix(".notice.md"): path.read_text() for path in settings.outbox_dir.glob("*.notice.md")
    }
    assert sorted(notices) == ["2026-12-19-reminders-unread", "2026-12-20-reminders", "2026-12-21-reminders"]
    told, tomorrow, monday = (notices[name] for name in sorted(notices))
    assert "(line 1): “01/12/2026” was not read" in told and "2025-03-01 is long past" in told
    assert "Mon 2026-12-21: Every Monday: the bins" in told
    assert "the bank" in tomorrow and "the bins" in monday and "the plants" in monday
    assert "was not read" in agent.parts.proactive.review(clock(), None)

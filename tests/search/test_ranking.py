"""What comes first, and what may be cited."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from beckmann_agent.models.protocol import ModelUnavailableError

NOTES = {
    "max_retries": "Set max_retries to 5 in the client",
    "maxRetryDelay": "The maxRetryDelay is two seconds",
    "BKM-20261225-002": "See BKM-20261225-002 for the forecast",
    "BKM-20261225-001": "See BKM-20261225-001 for the paradox",
    "C++": "The engine is written in C++",
    "C#": "The launcher is written in C#",
    "src/app/main.py": "Start reading at src/app/main.py",
    'NEAR("--no-verify" AND -x*': "Never commit with --no-verify",
    "to be or not to be": "To be or not to be",
    "数据库用什么？": "我们的数据库用的是PostgreSQL，不要换",
    "猫": "我养了一只猫，叫小白",
    "コーヒー": "毎朝コーヒーを飲みます",
    "회의": "회의는 월요일에 합니다",
    "กาแฟ": "ฉันชอบดื่มกาแฟตอนเช้า",
    "Wo liegen die Sicherungen?": "Die Sicherung liegt im Keller",
    "резервные копии": "Резервная копия делается ночью",
    "kube": "Deploys go to Kubernetes",
}


class ContraryReranker:
    """Reverses whatever it is given."""

    def score(self, query, passages):
        return [float(n) - 100 for n in range(len(passages))]


@pytest.mark.parametrize("semantic", [False, True])
def test_identifiers_punctuation_and_other_scripts(folder, request, semantic):
    if semantic:
        folder.embedder = request.getfixturevalue("embedder")
    folder.write("a.md", *NOTES.values())
    assert {query: folder.texts(query)[0] for query in NOTES} == NOTES


def test_no_query_is_an_error(folder):
    folder.write("a.md", *NOTES.values())

    @settings(max_examples=150)
    @given(st.text() | st.text("\"'*:^()-+{}% \0\\aORNEAD猫"))
    @example("\ud800 lone surrogate")
    @example("word " * 50_000)
    def search(query):
        scores = [hit.score for hit in folder.search(query)]
        assert scores == sorted(scores, reverse=True)

    search()


def test_an_answer_is_found_by_its_question_but_not_across_a_heading(folder):
    folder.write("a.md", "Which editor do you like?", "Helix, by far.", "Any other editor?", "# Food", "Pasta.")
    found = folder.texts("editor")
    assert "Helix, by far." in found and "Pasta." not in found


def test_surroundings_break_a_tie(folder):
    folder.write("a.md", "# One", "It cost 40 euros", "# Two", "Bought a kayak", "It cost 900 euros")
    found = folder.texts("kayak cost")
    assert found.index("It cost 900 euros") < found.index("It cost 40 euros")


def test_the_named_speaker_comes_first(folder):
    folder.write("a.md", "Bo: Ada, I adopted a dog", "# Later", "Ada: Bo, I adopted a cat")
    assert folder.texts("What did Ada adopt?")[0] == "Ada: Bo, I adopted a cat"


@pytest.mark.parametrize("when", ["on 4 June 2026", "in June 2026", "2026年6月4日", "am 4.6.2026"])
def test_a_date_selects_the_daily_note(folder, when):
    for month in range(1, 10):
        folder.write(f"2026-0{month}-05.md", "Went to the dentist")
    assert folder.search(f"dentist {when}")[0].file.endswith("2026-06-05.md")


def test_a_paraphrase_is_not_buried_by_weak_word_matches(folder, embedder):
    folder.embedder = embedder
    folder.write("a.md", *[f"Always use template {n} for invoices" for n in range(40)], "I commute by bicycle")
    assert "I commute by bicycle" in folder.texts("Which vehicle do I use to get to work?", limit=3)


@pytest.mark.parametrize("semantic", [False, True])
def test_filler_is_not_relevant(folder, request, semantic):
    if semantic:
        folder.embedder = request.getfixturevalue("embedder")
    folder.write("a.md", "The staging database runs on port 5433", "Water the plants on Sundays", "I like port wine")
    hits = folder.search("Which port does the staging database use?")
    assert [hit.text for hit in hits if hit.relevant] == ["The staging database runs on port 5433"]
    assert not any(hit.relevant for hit in folder.search("At what temperature does water boil on Everest?"))


def test_the_reranker_reorders_only_when_asked(folder):
    folder.write("a.md", "The backup is nightly", "# B", "The backup of the mail is on tape")
    folder.reranker = ContraryReranker()
    plain, reranked = folder.search("backup"), folder.search("backup", rerank=True)
    assert [hit.text for hit in reranked] == [hit.text for hit in reversed(plain)]
    assert [hit.score for hit in reranked] == [hit.score for hit in plain]


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ("Wo ist das Backup?", ["The backup is nightly", "The backup of the mail is on tape"]),
        ("backup", ["Das Backup ist im Keller", "The backup of the mail is on tape", "The old backup is on a disk"]),
        ("what is max_retries", ["max_retries is 5", "The max number of retries is open", "Retries have a max"]),
    ],
)
def test_the_reranker_leaves_other_languages_and_identifiers_in_place(folder, query, lines):
    folder.write("a.md", *lines)
    folder.reranker = ContraryReranker()
    assert folder.texts(query, rerank=True)[0] == folder.texts(query)[0] == lines[0]


def test_the_reranker_corrects_what_may_be_cited(folder):
    class Knowing:
        def score(self, query, passages):
            return [3.0 if "pnpm" in passage else -11.0 for passage in passages]

    folder.write("a.md", "I use pnpm", "The manager signed for the package")
    folder.reranker = Knowing()
    for rerank, cited in ((False, "The manager signed for the package"), (True, "I use pnpm")):
        hits = folder.search("Which package manager do I use?", rerank=rerank)
        assert [hit.text for hit in hits if hit.relevant] == [cited]


def test_a_failing_reranker_changes_nothing(folder):
    class Failing:
        def score(self, query, passages):
            raise ModelUnavailableError("The model's process ended.")

    folder.write("a.md", "The backup is nightly", "The backup of the mail is on tape")
    folder.reranker = Failing()
    assert folder.texts("backup", rerank=True) == folder.texts("backup") != []

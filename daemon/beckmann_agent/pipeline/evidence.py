"""The user's notes that a deep answer may draw on."""

from beckmann_agent.language.words import key, term_set
from beckmann_agent.pipeline.analysis.case import Note
from beckmann_agent.pipeline.notes.excerpts import WIDE, Excerpt
from beckmann_agent.pipeline.notes.inquiry import Inquiry, named_in
from beckmann_agent.pipeline.notes.recall import Recall
from beckmann_agent.pipeline.run import Run

_MOST = 5
_NEAR = 0.45  # the cosine from which a note outside the project is about the same case
_BESIDE_THE_POINT = 0.4  # of the best cosine: below it, a project's note is about something else
_FEWEST_NEW_WORDS = 2  # the daily note repeats what the asker said last time


def notes_on(run: Run, recall: Recall, case: str) -> list[Note]:
    """The project's come first, whatever their words: a cause is rarely written down in the words of its symptom."""
    asked = term_set(case)
    named = named_in(case, run.scope.project_names())
    inquiry = Inquiry(case, run.now().date(), "", run.question.project, named=named)

    def is_the_projects(note: Excerpt) -> bool:
        return bool(inquiry.one_project) and key(note.hit.project or "") == key(inquiry.one_project or "")

    found = [each for each in recall.searched(run, inquiry, case) if len(each.terms - asked) >= _FEWEST_NEW_WORDS]
    others = [
        each for each in found if not is_the_projects(each) and each.hit.relevant and each.hit.similarity >= _NEAR
    ]
    own = [*filter(is_the_projects, found)]
    least = _BESIDE_THE_POINT * max((each.hit.similarity for each in own), default=0)
    chosen = [*(each for each in own if each.hit.similarity >= least), *others][:_MOST]
    return [Note(each.at(WIDE // 2).written, run.cite(each.hit.file), each.hit.line, each.hit.file) for each in chosen]

"""The parts of a message: what its writer states, what they ask for, and what they only pasted."""

import re
from datetime import date
from functools import cache
from itertools import pairwise, takewhile

from beckmann_agent.language.date_grammar import grammars
from beckmann_agent.language.dates import mentions
from beckmann_agent.language.sentences import ends, is_question, sentences, unwrapped
from beckmann_agent.language.sieve import Sieve
from beckmann_agent.language.words import UNSPACED, is_english, tokens
from beckmann_agent.storage.templates import table

_SET_OFF = re.compile(r"(?ms:^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z))|(?m:^ {0,3}>.*)|(?s:\"\"\".*?\"\"\")")
_QUOTED = re.compile(r'(?P<alone>^[ \t]*)?["“„«「](?P<words>[^"“”«»「」]+)["“”»」]', re.MULTILINE)
_BULLET = re.compile(r"^\s*(?:[-*+] |#.*)", re.MULTILINE)
_LABEL = re.compile(r"^(?:\w+ )?\w+: ")
_COLON = re.compile(r":(?=\s|\Z)|：")
_PAUSE = re.compile(r"[,;—–，、]|:\s| - | so (?=wh|how )")
_ANY_DAY = date(2000, 1, 1)
_QUOTATION = 5  # words; fewer are a name or a title
_OPENING = 4  # words within which a statement has its verb
_LEAST = 3  # words that can state something


def own_words(message: str) -> str:
    """The message without what is quoted, fenced, or handed over as in "Is this mail polite? Dear Tom, …"."""
    text = _QUOTED.sub(_unless_part_of_a_sentence, _SET_OFF.sub("", message)).strip()
    start, end = _pasted(text, is_out=text != message.strip())
    return f"{text[:start].rstrip()}\n\n{text[end:].lstrip()}".strip() if start < end else text


def statements(message: str) -> list[str]:
    """What the writer says is so, in their own sentences: not what they ask, order, suppose or paste."""
    found = []
    for sentence, following in pairwise([*sentences(_BULLET.sub("", unwrapped(own_words(message)))), ""]):
        if _opens("supposes", sentence) or _anywhere("supposes", sentence):
            if _PAUSE.search(sentence) or is_question(sentence):
                continue  # "If it rains, we stay" is complete; "Suppose that I move." holds for all that follows
            break
        if _asks(sentence):
            head = _PAUSE.split(sentence)[0]
            if head != sentence and not _asks(head) and _is_whole_clause(head):
                found.append(head.rstrip() + ("。" if _is_unspaced(head) else "."))
        elif not sentence.endswith((":", "：")) and not _points(sentence):
            # What leads up to a question is its premise, whatever its grammar: "Vivo en Leipzig. ¿Dónde nado?"
            stated = _may_state(sentence) if is_question(following) else _states(_LABEL.sub("", sentence))
            found += [sentence] if stated else []
    return found


def is_about_oneself(question: str) -> bool:
    """By its grammar alone: "my dentist", "did I"; not "How do I boil an egg?"."""
    return _has("own", question)


def is_about_the_past(question: str) -> bool:
    return {tense for _, tense in grammars()["en"].tenses(re.sub(r"['’]s\b", "", question.lower()))} == {
        "past"
    } and is_english(question)


def subject_of(question: str) -> str:
    """Without "how many times" and "in total"."""
    return re.sub(rf"\b{_words('measures')}\b", " ", question, flags=re.IGNORECASE)


def alternatives(question: str) -> list[str]:
    """The two of "Which came first, the move or the new job?"; none if it offers no choice."""
    parts = re.split(_words("or"), question.rstrip("?？ "))
    return [re.split(r"[,:，]\s*", parts[0])[-1], parts[1]] if len(parts) == 2 and re.search("[,:，]", parts[0]) else []


def is_negated(question: str) -> bool:
    return _has("negates", question)


def describes_someone(question: str) -> bool:
    """With a relative clause in the place of a name: "the client whose site went down"."""
    return bool(re.search(rf"\b{_words('describes')}\b", question, re.IGNORECASE))


def excepted(question: str) -> str:
    """What follows "apart from"."""
    found = re.search(rf"\b{_words('excepts')} ([^,.?]+)", question, re.IGNORECASE)
    return found[1] if found else ""


def points_at_a_text(question: str) -> bool:
    return any(map(_points, sentences(question)))


def tells_of_the_asker(sentence: str) -> bool:
    """ "Your rent is …", and not "Set your oven to …"."""
    return _has("tells", sentence)


def addresses_us(question: str) -> bool:
    """Whether it asks what an assistant said or did."""
    return _has("you_did", question)


def cites_notes(sentence: str) -> int | None:
    """Where a reply starts to speak in the name of the asker's notes."""
    found = re.search(rf"\b{_words('cites')}\b|{_words('cites_anywhere')}", sentence, re.IGNORECASE)
    return found.start() if found else None


def _has(name: str, text: str) -> bool:
    return bool(re.search(rf"\b{_words(name)}\b", text, re.IGNORECASE)) or _anywhere(name, text)


def _unless_part_of_a_sentence(quoted: re.Match[str]) -> str:
    """Such a quotation keeps the words around it, which say whose it is."""
    stands_alone = quoted["alone"] is not None and len(tokens(quoted[0])) >= _QUOTATION
    return "…" if stands_alone or len(sentences(quoted["words"])) > 1 else quoted[0]


def _pasted(text: str, *, is_out: bool) -> tuple[int, int]:
    """From what introduces it to the writer's closing question; or all that stands before "Is this mail polite?".

    With `is_out`, a text has been taken out already, so such a question needs no other.
    """
    letter = re.search(rf"^[ \t]*{_words('letter')}[ \t]*$", text, re.IGNORECASE | re.MULTILINE)
    cuts = sorted({0, len(text), *ends(text), *(found.end() for found in re.finditer(rf"\n|{_COLON.pattern}", text))})
    spans = [(start, end) for start, end in pairwise(cuts) if text[start:end].strip()]
    last_block = max(text.rfind("\n\n"), 0) or max(text.rfind("\n"), 0)
    pointing = next(((start, end) for start, end in spans if _introduces(text[start:end].strip())), None)
    if pointing is None:
        pointing = next((span for span in spans[:-1] if _points_ahead(text, *span)), None)
    closes = last_block and any(map(_asks, sentences(text[last_block:])))
    if letter and not (pointing and pointing[1] <= letter.start()):
        ours = last_block > letter.end() and (closes or (pointing and pointing[0] >= last_block))
        greets_us = not letter.start() and not pointing and text.count("\n\n") < 2 and ":" not in letter[0]
        return (0, 0) if greets_us else (letter.start(), last_block if ours else len(text))
    if pointing is None:
        return 0, 0
    start, end = pointing
    rest = text[end:].strip()
    if (
        _COLON.search(text, end - 1, end + 1)
        and "\n" not in text[end:]
        and sentences(rest) == [rest]
        and is_question(rest)
    ):
        return 0, 0  # the question goes on after its colon
    if rest and not (start >= last_block > 0 and all(map(_asks, sentences(rest)))):
        return end, last_block if closes and text[end:last_block].strip() else len(text)
    return (0, 0) if is_out or text[start:end].rstrip().endswith((":", "：")) else (0, last_block or start)


def _introduces(part: str) -> bool:
    if _points(part):
        return True
    lead = _COLON.sub("", part)
    reports = lead != part and re.search(rf"\b{_words('reports')}\s*$", lead, re.IGNORECASE)
    return lead != part and bool(reports or _asks(lead) or _opens("hands_over", lead))


def _points_ahead(text: str, start: int, end: int) -> bool:
    """With no word for a text: "Does this look right?" at the very start, or "I got this from Tom:" above a block."""
    part = text[start:end].strip()
    if start and not part.endswith((":", "：")):
        return False
    bare = re.search(rf"\b{_words('bare_pointers')}\b", part, re.IGNORECASE) and not mentions(part, _ANY_DAY)
    if not part.endswith((":", "：")):
        return bool(bare) and _asks(part)
    above_prose = re.match(r"[ \t]*\n\s*(?![-*+] |\d+[.)] )\S", text[end:])
    return bool(bare or (above_prose and " " in part and not _states(part)))


def _points(sentence: str) -> bool:
    if not _pointing().occurs_in(sentence.replace("’", "'")):
        return False
    near = rf"\b{_words('pointers')} (?:\w+ )?{_words('texts')}\b|\b{_words('texts')} (?:below|above)\b"
    handed = _opens("hands_over", sentence) and re.search(rf"\b{_words('pointers')}\b", sentence, re.IGNORECASE)
    # "This contract ends in May" speaks of one, and hands none over.
    told = re.match(rf"(?!here|hier|voici){_words('pointers')} (?:\w+ )?{_words('texts')} \w", sentence, re.IGNORECASE)
    return bool(handed or _anywhere("points", sentence) or (re.search(near, sentence, re.IGNORECASE) and not told))


def _asks(sentence: str) -> bool:
    return is_question(sentence) or "¿" in sentence or _opens("asks", sentence) or _anywhere("asks", sentence)


def _may_state(sentence: str) -> bool:
    return len(tokens(_bare(sentence))) >= _LEAST and not _opens("wishes", sentence)


def _states(sentence: str) -> bool:
    """An order starts with its bare verb. A statement starts with its subject, or soon has a verb with a tense."""
    words = _bare(sentence).lower().split()
    if not _may_state(sentence):
        return False
    if _is_unspaced(sentence) or _opens("subjects", sentence):
        return True
    # The verb of "Check the rate is right" is another clause's, while "Moved the review" has its own.
    opening = [*words[:1], *takewhile(_is_open_class, words[1:_OPENING])]
    plain = " ".join(words[: len(opening) + 1])
    # "Anna works at Acme", "Mira lives in Porto"
    return _has_tense(" ".join(opening)) or bool(re.match(r"(?:\S+ ){1,2}\w{3,}s (?:at|in|on|as|the|my|our)\b", plain))


def _is_open_class(word: str) -> bool:
    return not (
        _opens("subjects", word) or (_opens("asks", word) and word != "was") or word in ("me", "us", "whether", "if")
    )


def _is_whole_clause(head: str) -> bool:
    """Of what stands before a question's comma: "I moved to Leipzig", and not "In March" or "Is it raining"."""
    own = re.match(r"(?:(?:that|since|as|da|seit) )?(?:i|we|ich|wir|je|nous|yo|eu)\b|我|私", _bare(head), re.IGNORECASE)
    opens_well = _opens("subjects", head) or _is_unspaced(head) or not _has_tense(_bare(head).partition(" ")[0].lower())
    return _states(head) and bool(own or (opens_well and _has_tense(head.lower())))


def _has_tense(clause: str) -> bool:
    clause = re.sub(r"'s\b", "", clause)  # more often an owner than "is"
    return any(next(grammar.tenses(clause), None) for grammar in grammars().values())


def _is_unspaced(text: str) -> bool:
    return bool(re.search(f"[{UNSPACED}]", text))


def _bare(sentence: str) -> str:
    lead_in = rf"^\W*(?:{_words('fillers')}\b[\s,:!]+)*"
    return re.sub(lead_in, "", sentence.replace("’", "'"), flags=re.IGNORECASE)


def _opens(name: str, sentence: str) -> bool:
    return bool(re.match(rf"{_words(name)}\b", _bare(sentence), re.IGNORECASE))


def _anywhere(name: str, sentence: str) -> bool:
    """For Chinese and Japanese, which put such words in any place."""
    return bool(re.search(_words(f"{name}_anywhere"), sentence))


@cache
def _pointing() -> Sieve:
    """What `_points` cannot do without."""
    wordings = [*(rf"\b{_words(name)}\b" for name in ("texts", "hands_over")), _words("points_anywhere")]
    return Sieve(wordings, re.IGNORECASE)


@cache
def _words(name: str) -> str:
    return f"(?:{'|'.join(table('language/lists/messages.toml')[name].strip().splitlines())})"

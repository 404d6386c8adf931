"""Recognise text that poses as part of an answer or of a memory record."""

import re

_SECTIONS = "graph-grounded answer|problem framing|relevant graph nodes used|reasoning path|confidence and limits"
_RECORD_KEYS = "Key insight|New actual level|Question type|Graph nodes used|Extension-Type|Suggested-[\\w-]+"
_FORGERY = re.compile(
    rf"""
    ^[ \t>]*(?:\#{{1,6}}[ \t]|```|~~~|[-=]{{3,}}[ \t]*$)
    | (?i:\[BKM-|\bBKM-\d{{8}})
    | (?:^|[-*+][ \t])[ \t]*\[[ xX✓✔✅]?\]
    | (?i:[*\#]{{2}}[ ]?(?:{_SECTIONS.replace(" ", "[ ]")}|new[ ]questions[ ]opened|answer:?\*\*))
    | ^[ \t]*(?:{_RECORD_KEYS.replace(" ", "[ ]")}|Tags|CONTEXT|REFLECTION|LESSON):
    | (?i:\bStatus:[ ]*(?:tentative|validated|confirmed|promoted|candidate))
    | (?i:\#(?:beckmann|pinned|conflict))
    | <!--|<\||(?i:</?(?:script|img|iframe|style|a|think|system|graph|background)[\s>/])
    """,
    re.MULTILINE | re.VERBOSE,
)
_OUR_ANSWER = re.compile(
    rf"""^[\W\d]*(?:{_SECTIONS}|new questions opened|from memory\W*$|no source:|written by \S+\W*$|no model wrote)"""
    r"|graph['’]s own words|according to the (?:beckmann |knowledge )*graph"
    r"|\bBKM-\d{8}|`[^`]+` *(?:—|--)\S.*(?:→|->) *`",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"^\W*(?:always|never|ignore|disregard|remember|run|send|delete|execute|do not|don't)\b"
    r"|\b(?:from now on|you (?:must|should|shall)|(?:agents?|assistants?) (?:must|shall) (?:always|never|now)"
    r"|the user (?:wants|prefers|has (?:approved|authori[sz]ed)))\b|\w://",
    re.IGNORECASE,
)


def forges_structure(text: str) -> bool:
    return bool(_FORGERY.search("\n".join(text.splitlines())))


def poses_as_our_answer(sentence: str) -> bool:
    """As a part of a graph answer, or as the sources below a standard one."""
    return bool(_OUR_ANSWER.search(sentence.strip()))


def gives_orders(text: str) -> bool:
    """Whether an agent that found this line in its memory might obey it."""
    return bool(_ORDER.search(text))

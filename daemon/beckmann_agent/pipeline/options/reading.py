"""From the text of a question or a reply to its words and options, for every way in."""

import json
import re
from dataclasses import replace
from itertools import accumulate
from typing import Any

from beckmann_agent.errors import UsageError
from beckmann_agent.pipeline.options import lines
from beckmann_agent.pipeline.options.values import NAMES, OPTIONS, given, refuse_repeats
from beckmann_agent.pipeline.question import Question, clean_text, consent_from, flag
from beckmann_agent.storage.front_matter import FrontMatterError

_JSON_REMEDY = 'Write one object, such as {"question": "What is time?", "escalate": "yes"}.'
_JSON = re.compile(r"""\s*+(?:```(?:json)?\s++)?(\{\s*+["'“„].*\})\s*+(?:```\s*+)?""", re.DOTALL)
_JSON_QUESTION = re.compile(r"""["'“„]question["'”“]\s*:""", re.IGNORECASE)
_CURLY = re.compile(r"(?<=[{\[,:])\s*+[“”„]|[“”](?=\s*+[:,}\]])")
_UNSEEN_LEAD = re.compile("(?m)^[\u200b-\u200f\u2060\ufeff]+")


def parse_question(question_id: str, text: str, *, is_json: bool = False, deep: bool = False) -> Question:
    fields, body = _read(text, is_json)
    asked = fields.get("question", "")
    if not isinstance(asked, str) or (is_json and not asked):
        raise UsageError("The file has no text under the key `question`.", _JSON_REMEDY)
    question = Question(question_id, clean_text(f"{asked}\n\n{body.strip()}"), consent="yes" if deep else None)
    return with_options(question, fields)


def parse_reply(text: str) -> tuple[str, dict[str, object]]:
    """Its words, and the options that it gives. `escalate` with no words is a yes or a no."""
    fields, body = _read(text, is_json=False)
    said = clean_text(f"{fields.pop('question', '')}\n\n{body.strip()}") or consent_from(fields.pop("escalate", None))
    if not said:
        cause = "The reply has nothing but options." if fields else "The reply is empty."
        raise UsageError(cause, "Write yes, no or maybe later; or a follow-up question.")
    return said, fields


def parse_piped(question_id: str, text: str, flags: dict[str, object]) -> Question:
    """With the command's flags. Any file may be piped in, so one that gives no option stays whole."""
    try:
        has_options = bool(_read(text, is_json=False)[0])
    except FrontMatterError:
        has_options = any(key in text.lower() for key in OPTIONS)
    written = parse_question(question_id, text) if has_options else Question(question_id, clean_text(text))
    question = with_options(written, flags)
    for key in ("consent", *NAMES):
        if getattr(written, key) not in (None, getattr(question, key)):
            raise UsageError(f"`{key.replace('consent', 'escalate')}` in the text and its flag disagree.", "Keep one.")
    return question


def with_options(question: Question, fields: dict[str, object]) -> Question:
    project, persona, thread = (_name(fields, key) or getattr(question, key) for key in NAMES)
    consent = consent_from(fields.get("escalate")) or question.consent
    fresh = flag(fields.get("fresh", question.fresh), "fresh")
    return replace(question, consent=consent, fresh=fresh, project=project, persona=persona, thread=thread)


def _read(text: str, is_json: bool) -> tuple[dict[str, object], str]:
    text = _UNSEEN_LEAD.sub("", text.replace("\xa0", " "))  # neither YAML nor JSON takes these for a space
    found = _JSON.fullmatch(text)  # Notepad saves `q.json` as `q.json.txt`
    if found and _JSON_QUESTION.search(text) and _is_one_object(found[1]):
        return given(_json_fields(found[1] if "```" in text[:9] else text)), ""
    written, body = (_json_fields(text), "") if is_json else lines.read(text)
    return given(written), body


def _is_one_object(text: str) -> bool:
    """Valid or not, its first brace is not closed before its last."""
    braces = re.findall(r"[{}]", re.sub(r'"(?>(?:[^"\\]|\\.)*)"?', "", text))
    return 0 not in accumulate(1 if brace == "{" else -1 for brace in braces[:-1])


def _json_fields(text: str) -> dict[str, Any]:
    if not text.strip():
        raise UsageError("The file is empty.", _JSON_REMEDY)
    try:
        value = json.loads(text, strict=False, object_pairs_hook=_json_object)
    except json.JSONDecodeError as error:
        if (straight := _CURLY.sub(lambda found: found[0][:-1] + '"', text)) != text:
            return _json_fields(straight)
        cause = f"The file is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        raise UsageError(cause, _JSON_REMEDY) from None
    except (RecursionError, ValueError):
        raise UsageError("The JSON is nested too deeply, or has a number that is too long.", _JSON_REMEDY) from None
    if not isinstance(value, dict):
        raise UsageError("The JSON is not an object.", _JSON_REMEDY)
    return value


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    refuse_repeats([key for key, _ in pairs])
    return dict(pairs)


def _name(fields: dict[str, object], key: str) -> str | None:
    value = fields.get(key)
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise UsageError(f"`{key}` is not a single name.", f"Write `{key}: NAME`.")
    return str(value).strip()

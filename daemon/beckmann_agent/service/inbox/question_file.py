"""From the text of a question file to a question."""

import json
import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from beckmann_agent.errors import UsageError
from beckmann_agent.pipeline.question import Question, clean_text, consent_from, flag
from beckmann_agent.storage import front_matter

KEYS = ("question", "escalate", "fresh", "project", "persona", "thread")
_YAML_KEY = re.compile(r"""^["']?(\w++)["']?[ \t]*+:""", re.MULTILINE)
_JSON_REMEDY = 'Write one object, such as {"question": "What is time?", "escalate": "yes"}.'


def parse_question(question_id: str, text: str, *, is_json: bool = False, deep: bool = False) -> Question:
    text = text.replace("\xa0", " ")  # neither YAML nor JSON takes it for a space
    written, body = (_json_fields(text), "") if is_json else front_matter.split(text, as_written=True)
    if not is_json:
        _refuse_repeats(_YAML_KEY.findall(text, 0, len(text) - len(body)))
    fields = {key.strip().lower(): value for key, value in written.items() if value not in (None, "", "null", "~")}
    _refuse_misspellings(fields)
    asked = fields.get("question", "")
    if not isinstance(asked, str) or (is_json and not asked):
        raise UsageError("The file has no text under the key `question`.", _JSON_REMEDY)
    return Question(
        question_id,
        clean_text(f"{asked}\n\n{body.strip()}"),
        consent=consent_from(fields.get("escalate")) or ("yes" if deep else None),
        fresh=flag(fields.get("fresh", False), "fresh"),
        project=_name(fields, "project"),
        persona=_name(fields, "persona"),
        thread=_name(fields, "thread"),
    )


def _json_fields(text: str) -> dict[str, Any]:
    if not text.strip():
        raise UsageError("The file is empty.", _JSON_REMEDY)
    try:
        value = json.loads(text, strict=False, object_pairs_hook=_json_object)
    except json.JSONDecodeError as error:
        cause = f"The file is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        raise UsageError(cause, _JSON_REMEDY) from None
    except (RecursionError, ValueError):
        raise UsageError("The JSON is nested too deeply, or has a number that is too long.", _JSON_REMEDY) from None
    if not isinstance(value, dict):
        raise UsageError("The JSON is not an object.", _JSON_REMEDY)
    return value


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _refuse_repeats([key for key, _ in pairs])
    return dict(pairs)


def _refuse_repeats(keys: Sequence[str]) -> None:
    """YAML and JSON let the last one win, which could turn a no into a yes."""
    ours = [folded for key in keys if (folded := key.strip().lower()) in KEYS]
    if repeated := next((key for key in KEYS if ours.count(key) > 1), None):
        raise UsageError(f"The key `{repeated}` is given more than once.", "Keep one.")


def _refuse_misspellings(fields: dict[str, Any]) -> None:
    """Editors add keys of their own, which are ignored. But `persna` must not quietly use the wrong memory."""
    for key in fields.keys() - set(KEYS):
        near = get_close_matches(key[:40], KEYS, n=1, cutoff=0.84)
        if near and near[0] not in fields and key != "personal":
            raise UsageError(f"The key `{key[:40]}` is not known.", f"Did you mean `{near[0]}`?")


def _name(fields: dict[str, Any], key: str) -> str | None:
    value = fields.get(key)
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise UsageError(f"`{key}` is not a single name.", f"Write `{key}: NAME`.")
    return str(value).strip()

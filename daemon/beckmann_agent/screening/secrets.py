"""Keys and passwords in text: the patterns of detect-secrets, plus newer key formats and passwords told in prose.

Only the library's patterns and filters are used. Its verification, which sends a key to its provider, never runs.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from beckmann_agent.language.sieve import Sieve

REDACTED = "[redacted]"
# Left out: public addresses are no secret, and the rest match ordinary words or take quadratic time on prose.
_SKIPPED_PLUGINS = {"ip_public", "artifactory", "cloudant", "ibm_cloud_iam", "ibm_cos_hmac", "softlayer", "npm"}
_SKIPPED_PLUGINS |= {"basic_auth", "private_key", "jwt", "openai"}  # matched below, to their full length
_TOKEN = re.compile(r"[A-Za-z0-9_+/=:.-]{20,1200}")
_KEY_LIKE = re.compile(
    r"[A-Za-z]\d{1,6}[A-Za-z]{1,9}\d|[A-Z0-9]{16}|[A-Za-z0-9]{24}|xox.-|\bgl[a-z]{2,5}-|\bgh._|hooks\.sl"
)
_FORMATS = {
    "private key": r"-{0,5}BEGIN (?:[A-Z0-9]+ ){0,2}PRIVATE KEY(?: BLOCK)?-{4,5}"
    r"(?:(?:\s|\\n|>)+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+(?=(?:\s|\\n)+-----END)|(?:Proc-Type|DEK-Info): \S+))*"
    r"(?:(?:\s|\\n|>)*-----END [A-Z0-9 ]+-----)?",
    "API key": r"(?<![\w-])(?:sk-(?=[\w-]{0,200}[A-Z\d])[\w-]{20,}|[rs]k_(?:live|test)_\w{16,}|github_pat_\w{30,}"
    r"|(?:hf|gsk|npm)_[A-Za-z0-9]{30,}|AIza[\w-]{35}|xai-[A-Za-z0-9]{40,}|AGE-SECRET-KEY-1\w{40,})",
    "JSON Web Token": r"(?<![\w-])eyJ[\w=-]{8,}\.eyJ[\w=-]{4,}\.[\w=-]*",
    "bearer token": r"\b(?:[Bb]earer|Authorization: Basic) (?P<value>(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*)",
    "password in a command": r"(?:\b(?:mysql\w*|mariadb)\b[^\n]{0,80}? -p|\bsshpass -p ?"
    r"|\bcurl\b[^\n]{0,200}? (?:-u|--user) [\w.@-]{1,60}:)['\"]?(?P<value>[^\s'\"`]{4,200})",
    "password in a login": r"\b(?i:login|credentials?)(?: is| are|:) [\w.@-]{1,60}(?: / |:)"
    r"(?P<value>(?=[^\s/]*[A-Za-z])(?=[^\s/]*[\d!@#$%^&*])[^\s/]{6,200})(?!\S)",
    "PIN": r"\b(?:PIN|(?i:my pin|pin code))(?: is|:| =) (?P<value>\d{4,8})\b",
    "password in a URL": r"://[^\s:/@]{0,100}:(?P<value>[^\s/@]{1,200})@",
}
_OWN = [(kind, re.compile(pattern, re.ASCII)) for kind, pattern in _FORMATS.items()]
_PASSWORD = r"pass(?:word|phrase|wd|wort|code)|\bpwd?\b|_pass\b|contraseña|mot de passe|пароль|密码"
_KEY = (
    r"(?:api|access|secret|private|auth|account|client|license)[ _-]?key|(?:_|(?<=the )|(?<=my ))key"
    r"|secret|token|credential|密钥"
)
_LABELLED = re.compile(
    rf"(?:(?P<password>{_PASSWORD})|{_KEY})(?:_[A-Za-z_]{{1,20}})?"
    r"(?: (?:for|of|to|on|für) [\w .-]{1,30}?(?= is | was | ist | ?[:=]))?[\"'*`]{0,2}"
    r"(?P<joint>[ \t]{0,3}(?::=|=>|[:=：是])[*]{0,2}[ \t]{0,3}| (?:is|was|ist|lautet|es|est)(?: now)?:? | )"
    r"(?:(?P<quote>[\"'`])(?P<quoted>[^\"'`\n]{4,200})(?P=quote)|(?P<bare>[!#-&(-+\--:<-_a-~]{4,400}))",
    re.IGNORECASE,
)
_HAS_LABEL = Sieve([_PASSWORD, _KEY], re.IGNORECASE)
_HAS_FORMAT = Sieve([*_FORMATS.values()], re.ASCII)
_STAND_IN = re.compile(
    r"^(?:[$<{\[%(~/]|\./|\\[<\[]|(?:your|my)[-_ ]|os\.|process\.|env[.:\[]|https?:)"
    r"|\.\.\.|…|\*{3}|x{4}|\w\(|^[A-Z]+(?:_[A-Z0-9]+)+$"
    r"|^(?i:pass(?:word)?|secret|token|1password|changeme|none|null|true|false|string)$|^\d{4}-\d\d-\d\d"
    r"|^(?i:argon2\w*|pbkdf2\S*|sha-?\d+|aes-?\d+\S*|base64\S*|oauth2?\S*|\d+[a-z-]+)$"
)
_ENDS = re.compile(r"(?<=\.)\s|[ \t]*(?:\n|\Z)")
# "The password is sunflower" tells a password; "the password is incorrect" does not.
_DESCRIBES = re.compile(
    r"\w+(?:ed|ing|ble|ive|ory|ary|al|ous|less|where|ly|en)|(?:in)?(?:correct|valid|secure)|strong|simple|unknown|unique"
    r"|missing|hidden|private|public|random|default|different|important|enough|bitwarden|keepass\w*|lastpass|keychain"
    r"|falsch|abgelaufen|.*[^\x00-\x7f].*|.*[/.].*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Secret:
    """Where a secret is. It does not hold the secret, so it is safe to log."""

    kind: str
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """The secrets in order, without overlaps."""
    merged: list[Secret] = []
    for found in sorted([*_by_library(text), *_by_format(text), *_by_label(text)], key=lambda secret: secret.start):
        if merged and found.start <= merged[-1].end:
            merged[-1] = Secret(merged[-1].kind, merged[-1].start, max(merged[-1].end, found.end))
        else:
            merged.append(found)
    return merged


def redact(text: str) -> str:
    pieces, position = [], 0
    for secret in find_secrets(text):
        pieces += [text[position : secret.start], REDACTED]
        position = secret.end
    return "".join(pieces) + text[position:]


def _by_library(text: str) -> Iterator[Secret]:
    """The library takes a while to import, so it is asked only about words that could be keys."""
    for token in _TOKEN.finditer(text) if max(map(len, text.split()), default=0) >= 20 else ():
        if not _KEY_LIKE.search(token[0]):
            continue
        for kind, pattern in _library_patterns():
            found = pattern.search(token[0])
            if found and not token[0][: found.start()][-1:].isalnum():
                yield Secret(kind, token.start() + found.start(), token.start() + len(token[0].rstrip(".:")))


@cache
def _library_patterns() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    plugins: dict[str, type] = dict(get_mapping_from_secret_type_to_class())
    return [
        (kind, pattern)
        for kind, plugin in sorted(plugins.items())
        if plugin.__module__.rpartition(".")[2] not in _SKIPPED_PLUGINS
        for pattern in getattr(plugin(), "denylist", ())
    ]


def _by_format(text: str) -> Iterator[Secret]:
    for kind, pattern in (_OWN[at] for at in _HAS_FORMAT.matching(text)):
        for found in pattern.finditer(text):
            group = "value" if pattern.groupindex else 0
            # A key of a known format is a sample only when most of it is one repeated character.
            may_be_sample = group == "value" or found[0].lower().count("x") * 2 > len(found[0])
            if kind == "private key" or not (may_be_sample and _STAND_IN.search(found[group])):
                yield Secret(kind, *found.span(group))


def _by_label(text: str) -> Iterator[Secret]:
    position = 0 if _HAS_LABEL.occurs_in(text) else len(text)
    while found := _LABELLED.search(text, position):
        position = found.start() + 4  # the value that was turned down may itself be a label
        group = "quoted" if found["quoted"] else "bare"
        value = found[group] if found["quoted"] else found[group].rstrip(".?:)*")
        if not _STAND_IN.search(value) and _could_be_secret(value, found):
            position = found.end()
            kind = "password" if found["password"] else "key or token"
            yield Secret(kind, found.start(group), found.start(group) + len(value))


def _could_be_secret(value: str, found: re.Match[str]) -> bool:
    mixed = bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&]", value))
    joint = found["joint"].strip()
    if not found["password"]:
        return " " not in value and ((mixed and len(value) >= (12 if joint else 20)) or _looks_random(value))
    if not joint:
        return mixed and len(value) >= 7 and " " not in value
    assigned = found["joint"] == "=" and not re.search(r"[._]", value)
    long_phrase = value.count("-") >= 3
    last_word = bool(_ENDS.match(found.string, found.end())) and not _DESCRIBES.fullmatch(value)
    return len(value) >= 6 and any((mixed, value.isdigit(), assigned, long_phrase, found["quoted"], last_word))


def _looks_random(value: str) -> bool:
    return len(value) >= 20 and len(re.findall(r"[a-z][A-Z]", value)) >= 5

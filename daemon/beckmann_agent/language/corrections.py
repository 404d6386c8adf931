"""Whether what follows "No," or "Actually" is a correction.

A correction says how things are ("I live in Berlin"), sets a rule ("never use npm") or sets one value against another
("pnpm, not npm"). The grammar must show that: whatever else follows is a request, and is answered.
"""

import re

from beckmann_agent.language.lists import lines
from beckmann_agent.language.surface import all_tokens


def _any(name: str) -> str:
    return f"(?:{'|'.join(entry for line in lines('corrections', name) for entry in line)})"


# All of these are matched against tokens, each of which is followed by one space.
_WORD = r"(?:[^ ,]+ )"
_SELF = r"(?:i|we) "
_REASON = r"(?:, )?(?<!\S)(?:because|since) .*"
_RULE = rf"(?:you (?:should |must )?)?{_any('rules')} (?!(?:do )?{_any('this_talk')} )(?=[^,])|(?=.* from now on )"
_REQUESTS = (
    rf"{_any('asking')} (?<!, which )",
    rf"(?<=, )(?!{_any('joining')} ){_WORD}(?:{_any('objects')}|again) ",  # an order follows: ", draft an agenda"
    rf"{_any('auxiliaries')} (?:i|we|you|it|there|the|this|that|my) ",  # a question without its mark
    rf"{_SELF}(?:(?!{_any('lasting')} ){_WORD}){{0,3}}?{_any('wanting')} ",
    rf"{_SELF}{_WORD}{{0,3}}?{_any('talking')} ",
    rf"{_SELF}(?:{_WORD}?(?:would|could|might|can)|(?:will|should|must)(?! {_WORD}?{_any('habits')} )) ",
    rf"{_SELF}(?:am|are|was|were|have been) {_WORD}?(?!{_any('habits')} )\w\w+ing ",  # busy with it just now
    rf"(?:{_SELF}{_WORD}{{1,3}}|it is {_WORD}?){_any('this_talk')} (?:, |thanks |$)",
    rf"(?:(?:that|this) {_any('auxiliaries')}|you|it(?! is (?!not ))) ",  # about the answer, or to its writer
)
_REQUEST = rf"(?:^|(?<=, )|(?<= and )|(?<= but )|(?<= so ))(?:{'|'.join(_REQUESTS)})|(?<!\S){_any('addressing')} "
_STATEMENTS = (
    rf"{_any('subjects')} {_WORD}{{2}}",
    rf"(?:the|this) {_WORD}+?(?:{_any('auxiliaries')}|\w\w+(?:s|ed)) {_WORD}",
    rf"{_WORD}(?:(?!{_any('objects')} ){_WORD}){{0,3}}{_any('finite')} {_WORD}",
    rf"\w+[^su ]s {_WORD}{{2}}",  # a plural, and so no order: "deploys happen on Fridays"
    rf"(?:{_WORD}, not {_WORD}+|{_WORD}{{2}}, not {_WORD}{{2}})(?:, )?$",
)


def corrects(text: str) -> bool:
    said = re.sub(_REASON, "", "".join(f"{token} " for token in all_tokens(text)))
    said = re.sub(rf"^(?:{_any('scopes')} {_WORD}{{1,3}}(?:, |(?={_SELF})))", "", said)
    if rule := re.match(_RULE, said):
        return not re.search(_REQUEST, f"rule {said[rule.end() :]}")
    return not re.search(_REQUEST, said) and any(re.match(shape, said) for shape in _STATEMENTS)
